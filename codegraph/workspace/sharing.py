"""The workspace's methods about agents, and what they see of each other."""

from codegraph.config import TEAM
from codegraph.errors import UserError
from codegraph.memory import entries
from codegraph.memory.policy import agent_name
from codegraph.model.agents import AgentsReport, AgentView, Hidden
from codegraph.saving import save
from codegraph.workspace.given import unknown_id
from codegraph.workspace.place import Place

_SHARABLE = (entries.TRACE, entries.ENTITY, entries.LINK)


class SharingMethods:
    _place: Place

    def agents(self) -> AgentsReport:
        """Who sees whom, and why not."""
        policy = self._place.memory().policy
        names = list(dict.fromkeys((TEAM, *policy.listed, self._place.reader)))

        def view(name: str) -> AgentView:
            verdicts = {other: policy.objection(name, other) for other in names if other != name}
            return AgentView(
                name=name,
                sharing=policy.sharing(name),
                sees=tuple(other for other, why in verdicts.items() if not why),
                hidden=tuple(
                    Hidden(name=other, reason=why) for other, why in verdicts.items() if why
                ),
            )

        default = policy.sharing("")
        return AgentsReport(
            reader=self._place.reader, default=default, agents=tuple(map(view, names))
        )

    def use_agent(self, name: str) -> None:
        """Name this worktree's agent, for workspaces opened from now on. `team` means none."""
        agent, file = agent_name(name), self._place.agent_file
        self._place.policy(self._place.settings()).refuse_typo(agent)
        if agent == TEAM:
            file.unlink(missing_ok=True)
        else:
            file.parent.mkdir(exist_ok=True)
            save(file, f"{agent}\n".encode())

    def share(self, id: str) -> None:
        """Put a trace, entity or link that was recorded in isolation under the ordinary policy."""
        memory = self._place.memory()
        said = [entry for entry in memory.select(entries.ENTITY) if entry.payload["entity"] == id]
        found = [e for e in (memory.get(id), *said) if e and e.kind in _SHARABLE]
        if not found:
            raise unknown_id(id)
        own = [entry for entry in found if entry.owner == memory.reader]
        if not own:
            raise UserError(f"{id} is {found[0].owner}'s, and only its owner may share it.")
        if shares := [memory.new(entries.SHARE, {}, cites=[e.id]) for e in own if e.private]:
            memory.write("share", shares[0].cites[0], *shares)
        if any(cited.private for cited in memory.get_all(own[0].cites).values()):
            self._place.warn("a link is seen only with what it links, so share that too.")
        if memory.policy.sharing(memory.reader) == "isolated":
            self._place.warn(f"{memory.reader} is isolated, so nobody sees it until that changes.")
