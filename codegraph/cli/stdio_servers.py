"""The commands that run a server on standard input and output."""

from argparse import SUPPRESS, ArgumentParser, Namespace

from codegraph.cli.options import Action


def lsp_command(parser: ArgumentParser) -> Action:
    parser.add_argument("--agent", metavar="NAME", help="read as this agent")
    parser.add_argument("--stdio", action="store_true", help="ignored; some editors pass it")
    parser.add_argument(
        "--clientProcessId", metavar="PID", help="ignored; the server ends when its input does"
    )
    # The TypeScript SDK starts this. It has the language server's transport, but its own methods.
    parser.add_argument("--sdk", action="store_true", help=SUPPRESS)
    parser.epilog = f"Examples:\n  {parser.prog}\n  {parser.prog} --agent qa"

    def run(options: Namespace) -> int:
        if options.sdk:
            from codegraph.agents.middleware import stdio

            stdio.serve()
            return 0
        from codegraph.lsp.server import serve

        return serve(options.agent)

    return run


def mcp_command(parser: ArgumentParser) -> Action:
    parser.add_argument(
        "--agent", metavar="NAME", help="act as this agent; default: the host's name"
    )
    parser.add_argument(
        "--tools",
        choices=("core", "all"),
        default="all",
        help="core is only impact, why, check_change, read_context, read_code and "
        "record_decision; default: all",
    )
    parser.epilog = f"Examples:\n  {parser.prog}\n  {parser.prog} --agent qa --tools core"

    def run(options: Namespace) -> None:
        from codegraph.agents.mcp import serve

        serve(options.folder, options.agent, only_core=options.tools == "core")

    return run
