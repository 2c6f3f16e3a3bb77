"""Files that history changes together."""

from codegraph.api import context_of
from codegraph.base import processes
from support.shop import RATE


def change_together(repo, *others):
    for year in range(5):
        files = dict.fromkeys(others, f"# {year}\n")
        repo.commit("Add a year", {**files, "shop/tax.py": repo.read("shop/tax.py") + "#\n"})


def test_a_usual_partner_is_named_when_it_is_missing(shop):
    change_together(shop, "db/rates.sql")
    (step,) = shop.impacted(RATE)["db/rates.sql"].chain
    assert (step.from_, step.kind, step.certainty) == (RATE, "co-change", "possible")
    shop.edit("shop/tax.py", "0.2", "0.3")
    assert shop.json("impact")["partners"] == [
        {"path": "db/rates.sql", "of": "shop/tax.py", "together": 5, "commits": 5, "missing": True}
    ]
    assert "in 5 of the last 5 commits of shop/tax.py" in shop.text("impact")
    shop.write({"db/rates.sql": "select 1;\n"})
    assert "Usually" not in shop.text("impact")


def test_a_partner_leads_no_further(shop):
    change_together(shop, "shop/stars.py")
    assert "shop/stars.py" in shop.impacted(RATE)
    assert shop.tests(RATE) == ["tests/test_checkout.py"]


def test_bulk_commits_do_not_count(shop):
    change_together(shop, *(f"db/{number}.sql" for number in range(25)))
    assert shop.workspace.impact(RATE).partners == ()


def test_commits_that_are_not_mined_yet_count(shop, monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setattr(processes, "start_detached", lambda *_, **__: None)
    change_together(shop, "db/rates.sql")
    shop.add_fixes(48)  # The one batch of 50 that is mined at once has two of the five.
    workspace = shop.workspace
    context_of(workspace).limit_mining(60, max_commits=50)
    (partner,) = workspace.impact(RATE).partners
    assert (partner.path, partner.together, partner.commits) == ("db/rates.sql", 5, 5)


def test_a_commit_that_deleted_the_file_counts(shop):
    change_together(shop, "db/rates.sql")
    text = shop.read("shop/tax.py")
    shop.git("rm", "-q", "shop/tax.py")
    shop.commit("Drop the tax")
    shop.commit("Bring the tax back", {"shop/tax.py": text})
    (partner,) = shop.workspace.impact(RATE).partners
    assert (partner.together, partner.commits) == (5, 7)


def test_a_commit_that_renamed_the_file_counts(shop):
    change_together(shop, "db/rates.sql")
    for old, new in (("tax", "vat"), ("vat", "tax")):
        shop.git("mv", f"shop/{old}.py", f"shop/{new}.py")
        shop.commit(f"Call it {new}")
    (partner,) = shop.workspace.impact(RATE).partners
    assert (partner.together, partner.commits) == (5, 7)
