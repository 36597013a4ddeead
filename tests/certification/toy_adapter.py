"""A toy tokenizer whose ids are code points, with selectable faults: toy_adapter.py [FAULT...].

Its tokenizer.json is {"host_model": NAME, "lowercase": BOOL}, and "broken" makes it invalid.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

FAULTS = set(sys.argv[1:])
SLEEP_COMMAND = [sys.executable, "-c", "import time; time.sleep(600)"]
config = {}


def simulate_failure(text):
    """Simulate the failure that `text` names. Used with the fault `fragile`."""
    if text == "exit":
        print("fatal toy error", file=sys.stderr)
        sys.exit(3)
    elif text == "segfault":
        os.kill(os.getpid(), signal.SIGSEGV)
    elif text == "hang":
        time.sleep(600)
    elif text in ("flood", "flood-line", "flood-stderr"):
        stream = sys.stderr if text == "flood-stderr" else sys.stdout
        while True:
            stream.write("x" * 2**16 + "\n" * (text == "flood"))
    elif text.startswith("spawn"):
        children = [
            subprocess.Popen(SLEEP_COMMAND, start_new_session=new_session)
            for new_session in (False, True)
        ]
        pids = [os.getpid(), *(child.pid for child in children)]
        Path(os.environ["TOY_PIDS"] + ".tmp").write_text(json.dumps(pids), encoding="utf-8")
        Path(os.environ["TOY_PIDS"] + ".tmp").replace(os.environ["TOY_PIDS"])
        time.sleep(600 if text == "spawn-and-hang" else 0)
    elif text == "orphan":
        Path(os.environ["TOY_PIDS"]).write_text(f"[{subprocess.Popen(SLEEP_COMMAND).pid}]", "utf-8")
        sys.exit(4)


def hello(request):
    """Return the protocol handshake reply, or exit with the fault `no-hello`."""
    if "no-hello" in FAULTS:
        sys.exit("cannot find libtoy")
    capabilities = [] if "ids-only" in FAULTS else ["tokens", "offsets", "pairs", "decode"]
    return {"ok": {"name": "toy", "version": "1", "capabilities": capabilities}}


def load(request):
    """Read the toy tokenizer.json into `config`, and return the reply that `FAULTS` select."""
    global config
    config = json.loads(Path(request["path"], "tokenizer.json").read_bytes())
    broken = config.get("broken")
    if "exit-on-load" in FAULTS and config["host_model"] == "second":
        sys.exit(3)
    if "decline" in FAULTS:
        return {"unsupported": "not implemented"}
    if broken and "panic-on-broken" in FAULTS:
        return {"error": "index out of bounds", "panic": True}
    if "reject-all" in FAULTS or (broken and "lenient" not in FAULTS):
        return {"error": "bad file"}
    if config.get("lowercase") and "reject-lowercase" in FAULTS:
        return {"error": "unknown normalizer"}
    return {"ok": {}}


def encode(request):
    """Return the reply with the text's code points as ids, altered as `FAULTS` select."""
    text = request["text"] + (request["pair"] or "")
    if "exit-on-quirk" in FAULTS and text == "odder":
        sys.exit(3)
    if "exit-on-control" in FAULTS and text == "aB" and not config.get("lowercase"):
        sys.exit(3)
    if "exit-on-feature" in FAULTS and text == "aB" and config.get("lowercase"):
        sys.exit(3)
    if "fragile" in FAULTS:
        simulate_failure(text)
        if text.startswith("reply "):
            sys.stdout.write(text[6:].replace("ID", str(request["id"])) + "\n")
            return None
    if "\0" in text or (text == "plain" and "raise" in FAULTS):
        return {"error": "cannot encode"}
    if config.get("lowercase") and "ignore-lowercase" not in FAULTS:
        text = text.lower()
    on_second = config["host_model"] == "second"
    shift = on_second and (
        "bad-host-model" in FAULTS or ("partly-bad-host-model" in FAULTS and text == "cd")
    )
    end = 2 if "bad-offsets" in FAULTS else 1
    offsets = [[index, index + end] for index in range(len(text))]
    return {"ok": {"ids": [ord(c) + shift for c in text], "tokens": [*text], "offsets": offsets}}


def decode(request):
    """Return the reply with the ids as characters. `bad-decode` appends unsafe markup."""
    markup = "\x1b[2J</failure>\ud800" if "bad-decode" in FAULTS else ""
    return {"ok": {"text": "".join(map(chr, request["ids"])) + markup}}


for line in sys.stdin.buffer:
    request = json.loads(line)
    if "noisy" in FAULTS:
        print("noise " * 20000, file=sys.stderr)
    if reply := globals()[request["op"]](request):
        print(json.dumps({"id": request["id"], **reply}))
    sys.stdout.flush()
