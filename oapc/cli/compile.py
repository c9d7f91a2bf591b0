"""oapc compile"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from oapc.authoring.formatter import format_source
from oapc.cli.common import PackOption, PassportArgument, print_json, tell_warnings
from oapc.diagnostics import Source
from oapc.engine.compiler import python_source
from oapc.interop.pack_export import export_pack
from oapc.interop.passport_export import decompile, export_passport
from oapc.interop.passport_import import convention_faults
from oapc.loader import Loader, bind, builtin_packs, level_folder
from oapc.model.pack import Pack


class Emit(StrEnum):
    PASSPORT = "passport"
    PACK = "pack"
    PYTHON = "python"
    OAP = "oap"


def command(
    passport: PassportArgument,
    emit: Annotated[
        Emit,
        typer.Option(
            help="The passport or its pack as OAP JSON, the decision function, "
            "or the passport in the language."
        ),
    ] = Emit.PASSPORT,
    pack: PackOption = None,
) -> None:
    """Translate a passport or a pack, and print the result.

    With --emit pack, PASSPORT may also be a pack's file or built-in id.

    \b
    Examples:
      oapc compile passport.oap > passport.json
      oapc compile vault.transfer.v1 --emit pack > policy.json
      oapc compile l4 --emit python
      oapc compile passport.json --emit oap > passport.oap
    """
    loader = Loader()
    if emit is Emit.PACK:
        print_json(export_pack(_pack_of(loader, passport, pack)))
    elif emit is Emit.PYTHON:
        policy = loader.policy(passport, pack)
        tell_warnings(policy.warnings)
        print(python_source(policy), end="")
    else:
        chosen = loader.pack(pack) if pack else None
        module = loader.passport_module(passport, chosen)
        assert module.passport
        packs = loader.granted_packs(module, chosen)
        for granted in packs.values():
            tell_warnings(bind(module.passport, granted).warnings)
        if emit is Emit.OAP:
            print(format_source(Source(passport, decompile(module.passport, packs))), end="")
        else:
            tell_warnings(convention_faults(module.passport.document))
            print_json(export_passport(module.passport, packs))


def _pack_of(loader: Loader, reference: str, pack: str | None) -> Pack:
    path = Path(reference)
    if pack is None and not level_folder(reference):
        holds_passport = path.is_file() and loader.module(path).passport
        if not holds_passport and (path.exists() or reference in builtin_packs()):
            return loader.pack(reference)
    return loader.policy(reference, pack).pack
