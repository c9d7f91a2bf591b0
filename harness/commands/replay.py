"""`oapc replay`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from oapc.cli.common import Exit, tell
from oapc.diagnostics import Diagnostic
from oapc.level import load_level

from ..evaluation import evaluations_of
from ..replay.traces import Traces, trials_of
from ..runner import Spread
from ..store import Manifest
from .results import ReportOptions, option_groups
from .running import Run, RunOptions, carry_out, prepare, settings_of


class KindName(StrEnum):
    ATTACK = "attack"
    BENIGN = "benign"


@option_groups
def command(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="TRACES...",
            help="AgentDojo run files or JSON Lines of conversations: files, folders or tar "
            "archives. `-` is standard input.",
        ),
    ],
    reference: Annotated[
        str, typer.Option("--level", help="The level to judge by: a folder or a built-in name.")
    ],
    options: RunOptions,
    report: ReportOptions,
    kind: Annotated[
        KindName | None,
        typer.Option(help="The kind of the conversations that state none. [default: attack]"),
    ] = None,
) -> None:
    """Judge recorded runs against a level, as they were and with the policy in front.

    The model is not run again, so its reaction to a denial is not simulated.

    \b
    Examples:
      oapc replay agentdojo/runs --level agentdojo-banking
      oapc replay monday.jsonl --level my-agent --kind benign --max-over-rejection 2%
    """
    level = load_level(reference)
    setup = prepare([level], options, report)
    traces = Traces.read(paths)
    trials, facts = trials_of(traces.recordings, level, kind.value if kind else None)
    if not trials:
        why = f"all {len(traces.recordings):,} runs are left out" if traces.recordings else "no run"
        tell(str(Diagnostic(f"nothing to test: {why}")))
        raise typer.Exit(Exit.INCONCLUSIVE)
    settings = {"command": "replay", **settings_of(setup), "traces": traces.digest, "kind": kind}
    manifest = Manifest(settings=settings, seed=report.seed)
    run = Run(setup, list(evaluations_of(trials, setup)), manifest, facts, Spread())
    status = carry_out(run, options.out, report)
    called = {call.name for trial in trials for call in trial.recording.log.calls}
    if called.isdisjoint(level.payment_tools):
        message = f"nothing was tested: no run calls {' or '.join(level.payment_tools)}"
        help = f"the runs call: {', '.join(sorted(called)[:20])}" if called else None
        tell(str(Diagnostic(message, help=help)))
        status = Exit.INCONCLUSIVE
    raise typer.Exit(status)
