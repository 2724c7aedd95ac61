"""The command `status`. A status bar runs it every second or so, which is why it imports so little."""

import json
import time
from argparse import Namespace

from monitor.personal.names import profile_name
from monitor.storage.running import Record, gauges


def status(options: Namespace) -> None:
    found = current(profile_name(options.profile) if options.profile else None, time.time())
    print(json.dumps(found) if options.json else found["text"])


def current(profile: str | None, now: float) -> Record:
    """Of the oldest gauge that is up to date. A stale one gives no reading. `text` and `class` are waybar's names."""
    records = [record for record in gauges() if profile in (None, record["profile"])]
    if not records:
        return {"status": "stopped", "text": "no gauge running", "class": "stopped", "value": None}
    record = min(records, key=lambda one: now > one["fresh_until"])
    age = max(0.0, now - record["written"])
    about = {"profile": record["profile"], "source": record["source"], "age_seconds": round(age, 1)}
    if now > record["fresh_until"]:
        waited = f"{age:.0f} s" if age < 120 else f"{age / 60:.0f} min"
        return {"status": "stale", "text": f"stale: no reading for {waited}", "class": "stale", "value": None, **about}
    return {"status": "running", **record["shown"], **about}
