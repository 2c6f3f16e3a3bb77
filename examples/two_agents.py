"""Two LangChain agents share a repository under a selective policy. It needs no key or network.

`qa` fixes a bug and says why. `refactorer` is told that reason before it touches the code, but
nothing of what `security` recorded. Scripts stand in for the models: put any chat model there.

    pip install '.[langchain]' && python examples/two_agents.py
"""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Self

from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatResult
from langchain_core.tools import BaseTool, tool

from codegraph import Workspace
from codegraph.langchain import ContextGraphConfig, create_context_graph

SHOP = Path(__file__).resolve().parent.parent / "fixtures" / "shop"
POLICY = """\
[agents.refactorer]
sharing = "selective"
allowed_agents = ["qa"]
"""


class ScriptedModel(FakeMessagesListChatModel):
    system_prompt: str = ""

    def bind_tools(self, *_: Any, **__: Any) -> Self:
        return self

    def _generate(self, messages: list[BaseMessage], *rest: Any, **options: Any) -> ChatResult:
        self.system_prompt = messages[0].text
        return super()._generate(messages, *rest, **options)


def make_repository(root: Path) -> None:
    shutil.copytree(SHOP, root)
    (root / "codegraph.toml").write_text(POLICY, encoding="utf-8")
    git = ["git", "-C", str(root), "-c", "user.name=Example", "-c", "user.email=shop@example.com"]
    git += ["-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-q", "--no-verify", "-m", "Start"]):
        subprocess.run([*git, *command], check=True)


def editor(root: Path) -> BaseTool:
    @tool
    def edit_file(path: str, old: str, new: str) -> str:
        """Replace text in a file."""
        file = root / path
        file.write_text(file.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
        return "Edited."

    return edit_file


def run(root: Path, name: str, request: str, *script: AIMessage) -> str:
    """Returns the last system prompt that the model got."""
    model = ScriptedModel(responses=list(script))
    with create_context_graph(ContextGraphConfig(agent=name, repository=root)) as cg:
        agent = create_agent(
            model,
            tools=[editor(root), *cg.tools],
            middleware=cg.middleware,
            system_prompt=f"You are the shop's {name} agent.",
        )
        result = agent.invoke({"messages": [{"role": "user", "content": request}]})
        print(f"To {name}: {request}\n{name}: {result['messages'][-1].text}")
        if trace := result["codegraph_trace"]:
            voted = cg.lifecycle.validate_trace(trace, success=True, evidence="the tests pass")
            print(f"Kept as {trace}, on {voted.anchors[0].id}, at confidence {voted.confidence:g}")
    print()
    return model.system_prompt


def main(root: Path) -> None:
    make_repository(root)
    Workspace.open(root, "security").record(
        intent="Audit the tax rates",
        action="Reported that an unknown country pays no tax",
        justification="A buyer could forge the country",
        targets=["shop/tax.py::rate"],
    )
    edit = {"path": "shop/tax.py", "old": "get(country,", "new": "get(country.upper(),"}
    run(
        root,
        "qa",
        "Orders from the mobile app get no tax. Fix it.",
        AIMessage("", tool_calls=[{"name": "edit_file", "args": edit, "id": "1"}]),
        AIMessage("I upper-cased the country in `rate` because the app sends lower-case codes."),
    )
    prompt = run(
        root,
        "refactorer",
        "Simplify shop/tax.py.",
        AIMessage("I kept `upper()` because the app sends lower-case codes."),
    )
    print(f"The refactorer's system prompt was:\n\n{prompt}")
    print("It has qa's reason:", "lower-case codes" in prompt)
    print("It has security's:", "forge" in prompt)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        main(Path(folder) / "shop")
