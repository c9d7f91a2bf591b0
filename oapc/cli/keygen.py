"""oapc keygen"""

from pathlib import Path
from typing import Annotated

import typer

from oapc.diagnostics import error, printable
from oapc.receipts.keys import write_new_key


def command(
    key: Annotated[Path, typer.Argument(help="The private key's file.")] = Path("oapc-key.pem"),
    jwks: Annotated[
        Path | None, typer.Option(help="The public key's file. By default, KEY as .jwks.json.")
    ] = None,
) -> None:
    """Make an Ed25519 key for signing decisions. No file is overwritten.

    \b
    Examples:
      oapc keygen
      oapc keygen secrets/2026.pem --jwks public/jwks.json
    """
    if key.is_dir():
        raise error(f"{key} is a folder", help=f"name a file, such as {key / 'oapc-key.pem'}")
    jwks = jwks or key.with_suffix(".jwks.json")
    key_id = write_new_key(key, jwks)
    print(printable(f"private key  {key} (keep it secret, and out of version control)"))
    print(printable(f"public key   {jwks}"))
    print(f"key id       {key_id}")
