"""Fetches the issue or pull request that the user is reading in the browser."""

from codegraph.base.errors import UserError
from codegraph.git.repository import Repository
from codegraph.knowledge.connectors.observed_project import find_observed_project
from codegraph.operations.retention import expire_daily, observe
from codegraph.session.context import RepoContext


def project_url(repository: Repository) -> str:
    """Return the web address of the project to observe. Raise if it could not be fetched from."""
    return find_observed_project(repository).url


def observe_page(context: RepoContext, address: str) -> None:
    """Fetch the item at the address, and count it as observed. If it fails, nothing changes."""
    # These load the HTTP library, which `init` does not need.
    from codegraph.knowledge.connectors.fetch_to_memory import Fetcher
    from codegraph.knowledge.connectors.stored_tokens import borrowed_token

    project = find_observed_project(context.repository)
    if (resource := project.resource_at(address)) is None:
        raise UserError(
            f"That is not an issue or pull request of {project.url}.",
            hint="If the remote has changed, run `codegraph init --browser` again.",
        )
    fetcher = Fetcher(context.repository, context.memory(), context.warn)
    with borrowed_token(context.repository, project):
        ids = fetcher.fetch_observed(project.forge, resource, project.api_url)
    observe(context, (), ids)
    expire_daily(context)
