"""Time `policy.decide` against hand-written Python and other engines, once their verdicts agree.

Run: python tests/speed/decisions.py
"""

import json
import multiprocessing
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import metadata
from pathlib import Path

from engines import by_hand, peers, workload
from engines.measure import Row, best_of, duration, finish, print_table, seconds_each

import oapc

CHARGE = "finance.payment.charge.v1"
UPSTREAM = Path(__file__).resolve().parents[3] / "shared/data/oap/packs" / CHARGE / "policy.json"
ROUNDS = 15
KINDS = {False: "no pattern rule", True: "with the pattern rule"}


def packs(folder, with_pattern):
    built_in = {"built-in": "vault.transfer.v1" if with_pattern else CHARGE}
    if not UPSTREAM.exists():
        return built_in
    pack = json.loads(UPSTREAM.read_text())
    if with_pattern:
        pack["required_context"]["required"].append("memo")
        memo = {"type": "string", "pattern": workload.AUDIT_CODE}
        pack["required_context"]["properties"]["memo"] = memo
    (path := folder / "policy.json").write_text(json.dumps(pack))
    return {**built_in, "imported": path}


def versions():
    """The peers that are installed."""
    for peer in peers.PEERS:
        if peer != "opa":
            yield peer, metadata.version(peer)
        elif shutil.which("opa"):
            yield peer, subprocess.check_output(["opa", "version"], text=True).split()[1]


def agree(name, found, expected):
    if found != expected:
        sys.exit(f"{name} does not give the verdicts of the hand-written code")


def fastest(decide, requests):
    """A pass is so short that it can be repeated until one is undisturbed."""
    return lambda: min(seconds_each(decide, requests) for _ in range(20))


def compare(folder, processes, with_pattern):
    """The table's rows, and each peer's best seconds and interface."""
    requests, passport = workload.requests(), workload.write_passport(folder / "buyer.oap")
    hand = by_hand.audited_charge if with_pattern else by_hand.charge
    expected = [hand(request) == "oap.allowed" for request in requests]
    ours = {name: oapc.load(passport, pack) for name, pack in packs(folder, with_pattern).items()}
    checked = [*requests, *workload.malformed()]
    for name, policy in ours.items():
        agree(name, [policy.decide(request).allow for request in requests], expected)
    agree("built-in", [ours["built-in"].decide(r).code for r in checked], list(map(hand, checked)))
    interfaces = {peer: [] for peer in processes}

    def peer_seconds(peer):
        answers = processes[peer].submit(peers.run, peer, with_pattern).result()
        for interface, (verdicts, seconds) in answers.items():
            agree(peer, verdicts, expected)
            interfaces[peer].append((seconds / len(requests), interface))
        return min(interfaces[peer])[0]

    deciders = {"hand": hand, **{name: policy.decide for name, policy in ours.items()}}
    contenders = {name: fastest(decide, requests) for name, decide in deciders.items()}
    best = best_of(ROUNDS, contenders | {peer: partial(peer_seconds, peer) for peer in processes})
    rival = min(processes, key=best.get)
    rows = []
    for name in ours:
        measure = f"`decide`, {name} pack, {KINDS[with_pattern]}"
        rows.append(Row(measure, best[name], "hand-written Python", best["hand"], 2))
        rows.append(Row(measure, best[name], rival, best[rival], 0.1 if with_pattern else 1))
    return rows, {peer: min(times) for peer, times in interfaces.items()}


def many_recipients(folder):
    contenders = {}
    for count in (3, 10_000):
        recipients = [f"supplier-{number:05}" for number in range(count)]
        policy = oapc.load(workload.write_passport(folder / "buyer.oap", recipients), CHARGE)
        contenders[count] = fastest(policy.decide, workload.requests(recipients))
    best = best_of(ROUNDS, contenders)
    return Row("`decide`, 10,000 recipients", best[10_000], "3 recipients", best[3], 1.2)


def main():
    installed, spawn = dict(versions()), multiprocessing.get_context("spawn")
    processes = {peer: ProcessPoolExecutor(1, spawn) for peer in installed}
    with tempfile.TemporaryDirectory() as name:
        plain_rows, plain = compare(Path(name), processes, False)
        pattern_rows, pattern = compare(Path(name), processes, True)
        rows = [*plain_rows, *pattern_rows, many_recipients(Path(name))]
    cells = [
        [f"{peer} {version}", *(f"{duration(t[peer][0])} ({t[peer][1]})" for t in (plain, pattern))]
        for peer, version in installed.items()
    ]
    print_table(["Peer", *map(str.capitalize, KINDS.values())], cells)
    if "opa" not in installed:
        print("\nNot measured: OPA, which is not on the PATH.")
    if not UPSTREAM.exists():
        print("\nNot measured: the imported pack, which is not in ../shared/data.")
    print()
    finish(rows)


if __name__ == "__main__":
    main()
