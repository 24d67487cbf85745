"""A script that runs a command until its own stdin closes, so that a server ends even if agentcli is killed."""

import os
import subprocess
import sys
import threading


def main() -> None:
    server = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)

    def end_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        server.kill()

    threading.Thread(target=end_with_parent, daemon=True).start()
    sys.exit(server.wait())


if __name__ == "__main__":
    main()
