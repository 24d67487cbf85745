"""The commands that run an agent: ask, chat and resume."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agentcli.cli.options import Output, Shared, Step, TraceFile, Yes, after_the_result, exit_code, print_json
from agentcli.errors import UsageError

if TYPE_CHECKING:
    from agentcli.trace.task import Task


def ask(
    shared: Shared,
    question: Annotated[
        list[str] | None,
        typer.Argument(help="Piped text is the question or, beside one, a document.", show_default=False),
    ] = None,
    questions: Annotated[
        Path | None,
        typer.Option("--questions", metavar="FILE", help="Ask each line of a file on its own; - for stdin."),
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="With --questions: use no answer of an earlier run.")] = False,
    output: Output = None,
    step: Step = False,
    trace: TraceFile = None,
    yes: Yes = False,
) -> None:
    """Answer one question, or a list of them."""
    if questions:
        if question:
            raise UsageError(f"Give a question or --questions, not both: '{' '.join(question)}' is left over")
        if step or trace:
            raise UsageError("--step and --trace are for one question. With --questions, each has a trace of its own")
        from agentcli.cli.question_list import ask_list

        raise typer.Exit(ask_list(shared, questions, output, fresh, yes))

    from agentcli.cli.outputs import with_outputs
    from agentcli.cli.piped import piped_question, with_piped

    docs = with_piped(shared.docs, reads_stdin=bool(question) and not step)
    text = " ".join(question) if question else piped_question()
    config = with_outputs(replace(shared.load(docs=docs), watches_files=False), {"-o": output, "--trace": trace})
    from agentcli.cli.driving import Driver, confirmer, conversation_type, make_view

    view = make_view(shared)
    agent = conversation_type()(config, trace=trace, listener=view, confirm=confirmer(view, yes))
    with agent:
        code = Driver(agent, view, shared, step).drive(agent.create_task(text))
        _save(output, agent.tasks, config.setup)
    raise typer.Exit(code)


def _save(output: Path | None, tasks: "Sequence[Task]", setup: dict[str, Any], opens_files: bool = True) -> None:
    if not output:
        return
    from agentcli.cli.saving import events_of, is_worth_saving, save_answers

    if is_worth_saving(tasks[-1]):
        with after_the_result():
            save_answers(output, events_of(tasks), setup, opens_files)


def chat(
    shared: Shared,
    resume: Annotated[
        str | None, typer.Option("--resume", metavar="TRACE", help="Continue a chat: its name, id or file, or `last`.")
    ] = None,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="Name it, to find it again.")] = None,
    step: Step = False,
    trace: TraceFile = None,
    yes: Yes = False,
) -> None:
    """Have a conversation."""
    from agentcli.cli.chat import converse, show_changed_files, show_last_turns, without_deleted
    from agentcli.cli.consent import with_consent
    from agentcli.cli.driving import Driver, confirmer, conversation_type, make_view
    from agentcli.cli.outputs import with_outputs
    from agentcli.trace.extraction import is_extraction
    from agentcli.trace.file import find_trace, free_name, read_trace
    from agentcli.trace.names import naming
    from agentcli.trace.task import tasks_of

    view = make_view(shared)
    saved = read_trace(find_trace(resume)) if resume else None
    if name is not None:
        is_same_trace = saved and saved.is_made_here and not trace
        name = free_name(name, saved.path if saved and is_same_trace else trace)
    if saved:
        if any(map(is_extraction, tasks_of(saved.events))):
            raise UsageError(f"{saved.path} is a run of extract, and no chat: go on with agentcli resume")
        saved = with_consent(saved, shared)
        config = with_outputs(shared.load(without_deleted(saved)), {"--trace": trace}, saved)
        show_last_turns(saved, view, shared.quiet)
        agent = conversation_type().resume(saved, config, fork_to=trace, listener=view, confirm=confirmer(view, yes))
    else:
        config = with_outputs(shared.load(), {"--trace": trace})
        agent = conversation_type()(config, trace=trace, listener=view, confirm=confirmer(view, yes), mode="chat")
    with agent:
        if saved:
            show_changed_files(saved, agent.files, view)
        if name:
            agent.session.emit(naming(name))
        converse(Driver(agent, view, shared, step))


def resume(
    shared: Shared,
    saved_run: Annotated[str, typer.Argument(metavar="TRACE", help="A trace's file, id or name, or `last`.")] = "last",
    at: Annotated[
        int | None, typer.Option("--at", metavar="N", min=0, help="Fork into a new trace after step N.")
    ] = None,
    say: Annotated[str | None, typer.Option("--say", metavar="TEXT", help="Guidance for the next step.")] = None,
    output: Output = None,
    step: Step = False,
    trace: TraceFile = None,
    yes: Yes = False,
) -> None:
    """Continue a paused, interrupted or killed run, or fork one."""
    from agentcli.cli.consent import with_consent
    from agentcli.cli.driving import Driver, confirmer, conversation_type, make_view
    from agentcli.cli.extracting import run_extraction
    from agentcli.cli.outputs import check_outputs, forms_of, with_outputs
    from agentcli.trace.extraction import Extracted, is_extraction
    from agentcli.trace.file import find_trace, read_trace
    from agentcli.trace.task import summary, tasks_of

    view = make_view(shared)
    saved = read_trace(find_trace(saved_run))
    tasks = tasks_of(saved.events)
    if not tasks:
        raise UsageError(f"{saved.path} holds no question to resume")

    last = tasks[-1]
    if is_extraction(last):
        if at is not None or say or step:
            raise UsageError("A run of extract has no steps to steer: leave out --at, --say and --step")
    elif last.is_done and last.answer and at is None and not say:
        check_outputs({"-o": output}, saved.setup, saved, extracting=False)
        view.line("Note", "This run had already finished. Use --at or --say to fork it.")
        view.event(last.answer)
        if shared.json:
            print_json(summary(last, saved.path))
        _save(output, tasks, saved.setup, saved.is_trusted)
        raise typer.Exit(exit_code(last.answer.status))

    saved = with_consent(saved, shared)
    config = with_outputs(shared.load(saved.setup), {"-o": output, "--trace": trace}, saved, is_extraction(last))
    if is_extraction(last):
        forms = forms_of({"-o": output}, extracting=True)
        run_extraction(shared, config, Extracted.of(last, saved.path).fields, forms, trace)

    at = last.step_count if last.is_done and at is None else at
    agent = conversation_type().resume(saved, config, at=at, fork_to=trace, listener=view, confirm=confirmer(view, yes))
    with agent:
        task = agent.tasks[-1]
        if not shared.quiet:
            view.line("Question", f"{task.question.text} (after step {task.step_count})")
        if say:
            agent.guide(task, say)
        for action in task.pending:
            view.event(action)
        code = Driver(agent, view, shared, step).drive(task)
        _save(output, agent.tasks, config.setup)
    raise typer.Exit(code)
