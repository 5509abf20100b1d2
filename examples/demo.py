"""`make demo`: start a server, stream a video to it, and show what comes back."""

import json
import subprocess
import sys
from pathlib import Path

LINETRAIL = str(Path(sys.executable).with_name("linetrail"))
FOLDER = Path("build")


def wait_until_ready(server: subprocess.Popen[str]) -> str:
    """Follow the server's log, and return the address that it chose."""
    assert server.stderr
    address, is_ready = "", False
    for line in server.stderr:
        record = json.loads(line) if line.startswith("{") else {"level": "error"}
        if record["level"] == "error":
            sys.exit(line)
        address = record.get("grpc", address)
        is_ready |= record["event"] == "worker ready"
        if address and is_ready:
            return address
    sys.exit("the server stopped")


def main() -> int:
    FOLDER.mkdir(exist_ok=True)
    video, annotated = FOLDER / "sample.mp4", FOLDER / "annotated.mp4"
    if len(sys.argv) > 1:
        video = Path(sys.argv[1]).expanduser()
    else:
        subprocess.run([LINETRAIL, "sample", video], check=True)
    ports = ["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"]
    serve = [LINETRAIL, "serve", "--workers", "1", *ports]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = wait_until_ready(server)
            print(f"Streaming {video} to the server at {address}", flush=True)
            track = [LINETRAIL, "track", str(video), "--server", address]
            status = subprocess.call([*track, "--annotate", str(annotated)])
        finally:
            server.terminate()
            server.communicate()
    if status == 0:
        print(f"The annotated video is {annotated}")
    return status


if __name__ == "__main__":
    sys.exit(main())
