"""`python -m benchmarks NAME` runs one benchmark. Without a name, it lists them."""

import ast
import importlib
import sys
from pathlib import Path

import typer


def summaries() -> dict[str, str]:
    """A benchmark is a module with a `main`. None is imported, as some load slowly."""
    modules = {
        path.stem: ast.parse(path.read_bytes()) for path in Path(__file__).parent.glob("*.py")
    }
    return {
        name: ast.get_docstring(module).partition("\n")[0]
        for name, module in sorted(modules.items())
        if any(isinstance(node, ast.FunctionDef) and node.name == "main" for node in module.body)
    }


def run(name: str = "", *arguments: str) -> None:
    if name not in (known := summaries()):
        print("Usage: python -m benchmarks NAME [--help]\n")
        print(*(f"  {name:16} {summary}" for name, summary in known.items()), sep="\n")
        sys.exit(0 if name in ("", "-h", "--help") else 2)
    module = importlib.import_module(f"benchmarks.{name}")
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(help=module.__doc__)(module.main)
    app(list(arguments), prog_name=f"python -m benchmarks {name}")


if __name__ == "__main__":
    run(*sys.argv[1:])
