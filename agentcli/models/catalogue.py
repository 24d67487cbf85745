"""The models that agentcli fetches by itself, each at a fixed revision."""

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"
EMBEDDER = "ibm-granite/granite-embedding-97m-multilingual-r2"
ENGLISH_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
ENGLISH_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
ENTAILMENT = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
SPAN_FINDER = "deepset/roberta-base-squad2"

# The ready-made file for a model. Where it cannot be fetched, the model's own weights are converted.
PUBLISHED_GGUF = {
    DEFAULT_MODEL: ("ggml-org/SmolLM3-3B-GGUF", "SmolLM3-Q4_K_M.gguf"),
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": (
        "HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF",
        "smollm2-1.7b-instruct-q4_k_m.gguf",
    ),
    "ibm-granite/granite-3.3-2b-instruct": (
        "ibm-granite/granite-3.3-2b-instruct-GGUF",
        "granite-3.3-2b-instruct-Q4_K_M.gguf",
    ),
}
REVISIONS = {
    DEFAULT_MODEL: "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    "ggml-org/SmolLM3-3B-GGUF": "4965cb60b150737b68a0408c36aeefb65078f894",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF": "2d4a76a30b4af41ecd395c35725ac11688d4cfe4",
    "ibm-granite/granite-3.3-2b-instruct": "707f574c62054322f6b5b04b6d075f0a8f05e0f0",
    "ibm-granite/granite-3.3-2b-instruct-GGUF": "7cdf86ccd1f1bb3491c9b7017b033f2e51367397",
    SPAN_FINDER: "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
    ENTAILMENT: "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
    EMBEDDER: "d0638e6c9b1f30388df3fd3187951b547c422883",
    RERANKER: "1427fd652930e4ba29e8149678df786c240d8825",
    ENGLISH_EMBEDDER: "751bff37182d3f1213fa05d7196b954e230abad9",
    ENGLISH_RERANKER: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
}
_PURPOSES = {
    EMBEDDER: "the model that searches by meaning",
    ENGLISH_EMBEDDER: "the model that compares English words",
    ENGLISH_RERANKER: "the model that ranks English passages",
    RERANKER: "the model that ranks passages in other languages",
    ENTAILMENT: "the model that checks answers",
    SPAN_FINDER: "the model that finds an answer in a passage",
}


def purpose_of(repo: str) -> str:
    """What a user is told that a download is for."""
    return _PURPOSES.get(repo, "the language model")
