"""Questions, and the paths that answer them."""

import json

import pytest

from support.documents import NOTES, ingest
from support.shop import RATE, TOTAL

QUEUE = """
    #- shop/queue.py
    def enqueue(job):
        return job
    #- shop/billing.py
    from shop.queue import enqueue

    def charge(order):
        return enqueue(order)
    #- docs/adr/0003-queue.md
    # Send invoices through the queue

    * Status: accepted
    * Deciders: Ada Lovelace

    ## Context

    Card payments time out at noon.

    ## Decision

    Billing uses the queue. It calls `enqueue` for each order.
"""
WHO = "Who decided that billing uses the queue, and what breaks if we drop it?"
OWNER = "Who owns what the Billing Service depends on?"


def paths(repo, question, **options):
    found = repo.workspace.ask(question, semantic=False, **options).paths
    return [[f"{hop.from_} {hop.type} {hop.to} @{hop.source}" for hop in path] for path in found]


def test_two_hops_and_no_more_than_asked(shop):
    ingest(shop, {"notes.md": f"{NOTES}The Platform Team reports to Ada.\n\nSearch uses Solr."})
    both = [
        "Billing Service DEPENDS_ON Payment Queue @notes.md:3",
        "Payment Queue OWNED_BY Platform Team @notes.md:4",
    ]
    assert paths(shop, OWNER) == [both]
    assert paths(shop, "Who maintains what billing-service relies on?") == [both]
    assert paths(shop, OWNER, depth=1) == [both[:1]]
    assert paths(shop, OWNER, depth=3) == [[*both, "Platform Team REPORTS_TO Ada @notes.md:5"]]


@pytest.mark.parametrize(
    "question", ["Which volcano erupted?", "Who owns the Shipping Service?", "?"]
)
def test_no_path_is_no_proof(shop, question):
    ingest(shop, {"notes.md": NOTES})
    found = shop.workspace.ask(question, semantic=False)
    assert (found.answer, found.paths) == (None, ())
    assert "no proof of safety" in found.note


def test_that_nothing_breaks_is_no_proof_either(shop):
    ingest(shop, {"notes.md": NOTES})
    breaking = shop.workspace.ask("What breaks without the Payment Queue?", semantic=False)
    assert breaking.paths[0][0].from_ == "Billing Service"
    found = shop.workspace.ask("What breaks without the Billing Service?", semantic=False)
    assert "no proof of safety" in found.note


def test_through_a_person_a_document_and_the_code(shop):
    shop.commit("Add the queue", QUEUE)
    shop.workspace.ingest(["docs"])
    first = paths(shop, WHO)[0]
    assert (
        first[0] == "Ada Lovelace DECIDED Send invoices through the queue @docs/adr/0003-queue.md:4"
    )
    assert first[-1] == "shop/queue.py::enqueue IMPACTS shop/billing.py::charge @shop/billing.py:4"
    assert "Ada Lovelace DECIDED" in shop.text("ask", "--keywords", WHO)


def test_a_record_answers_with_its_decision(shop):
    shop.commit("Add the queue", QUEUE)
    shop.workspace.ingest(["docs"])
    answer = shop.workspace.ask("Why do we send invoices that way?", semantic=False).answer
    assert '"Billing uses the queue. It calls `enqueue` for each order."' in answer
    assert "time out at noon" in answer


def test_who_calls_a_function_is_no_question_about_people(shop):
    shop.fix_monaco()
    found = [hop for path in paths(shop, "Who calls `rate`?") for hop in path]
    assert "shop/tax.py::rate IMPACTS" in found[0]
    assert not any("AUTHORED" in hop for hop in found)


def test_a_record_without_deciders_is_its_committers(shop):
    commit = shop.commit("Add the queue", QUEUE.replace("* Deciders: Ada Lovelace", ""))
    shop.commit("Name the maintainer", {".mailmap": "Grace Hopper <maintainer@example.com>\n"})
    shop.workspace.ingest(["docs"])
    assert (
        paths(shop, WHO)[0][0] == f"Grace Hopper AUTHORED Send invoices through the queue @{commit}"
    )


def test_commits_and_code_answer_without_any_document(shop):
    fix = shop.fix_monaco()
    ((who, why), *_) = paths(shop, "Who fixed the rate for Monaco, and why?")
    assert who.startswith("Maintainer AUTHORED Fix the rate")
    assert why.endswith(fix)
    assert (
        paths(shop, "What breaks if we drop `tax.rate`?")[0][0]
        == f"{RATE} IMPACTS {TOTAL} @shop/cart.py:4"
    )


def test_a_link_and_a_name_lead_to_another_document(shop):
    files = {
        "docs/risks.md": "# Risks\n\n`LIFETIME` limits replay.\n\nFloods: [this](ops.md#bags)",
        "docs/settings.md": "# Settings\n\n## `LIFETIME`\n\nDefault: a month.\n## `A`\nDefault: 4",
        "docs/ops.md": "# Operations\n\nCall us.\n\n## Bags\n\nThey are in the cellar.",
    }  # fmt: skip
    ingest(shop, files)
    assert paths(shop, "What is the default of what limits replay?")[0] == [
        "Risks MENTIONS LIFETIME @docs/risks.md:3",
        "Settings § `LIFETIME` DESCRIBES LIFETIME @docs/settings.md:5",
    ]
    assert paths(shop, "What about floods?")[0][-1].endswith("in the cellar. @docs/ops.md:7")
    assert len(paths(shop, "What is the default?", limit=1)) == 1


def test_a_broad_question_gets_the_communities(shop):
    ingest(shop, {"a.md": NOTES, "b.md": "# Finding\n\nSearch uses Solr. Solr runs on Linux."})
    found = shop.workspace.ask("What are the main themes of the docs?", semantic=False)
    assert {frozenset(theme.members) for theme in found.themes} == {
        frozenset(("Services", "Billing Service", "Payment Queue", "Platform Team")),
        frozenset(("Finding", "Search", "Solr", "Linux")),
    }
    assert found.paths


@pytest.mark.parametrize("budget", [300, 6000])
def test_an_agent_gets_the_paths_within_its_budget(shop, budget):
    ingest(shop, {"notes.md": NOTES})
    text = shop.workspace.context(task=OWNER, budget=budget).text
    assert '"Payment Queue" OWNED_BY "Platform Team" (notes.md:4' in text
    assert len(text) <= budget


def test_no_model_is_downloaded_unasked(shop, tmp_path, monkeypatch):
    ingest(shop, {"notes.md": NOTES})
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "models"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    done = shop.run("ask", OWNER)
    assert ("Platform Team" in done.stdout, done.stderr) == (True, "")


def test_a_models_statements_must_stand_in_the_text(shop, model):
    claims = [
        ("Billing", "is_maintained_by", "the Night Shift", 99),
        ("Billing", "uses", "Kafka", 3),
        ("Billing", "uses", "Redis", 5),
        ("Billing", "DEFINES", "Night Shift", 3),
        (None, [], 4, "five"),
    ]
    keys = ("subject", "predicate", "object", "line")
    model.answer = json.dumps({"statements": [dict(zip(keys, c, strict=True)) for c in claims]})
    text = "# Duty\n\nWhen Billing fails, wake the Night Shift.\n\nBilling must not touch Redis."
    ingest(shop, {"notes.md": text})
    (hop,) = shop.workspace.show("notes.md").relationships
    assert (hop.from_, hop.type, hop.to, hop.source) == (
        "Billing",
        "OWNED_BY",
        "Night Shift",
        "notes.md:3",
    )
    assert (ingest(shop, {"notes.md": text}).unchanged, len(model.asked)) == (1, 1)


@pytest.mark.parametrize(
    ("prose", "is_kept"),
    [
        ("The Platform Team owns the Payment Queue [notes.md:4].", True),
        ("The Finance Team owns the Payment Queue [notes.md:4].", False),
        ("The Platform Team owns the Payment Queue [notes.md:9].", False),
    ],
)
def test_a_model_words_the_answer_from_the_paths_alone(shop, model, prose, is_kept):
    model.answer = json.dumps({"answer": prose})
    assert ingest(shop, {"notes.md": f"{NOTES}\nSearch uses Solr."}).relationships == 3
    found = shop.workspace.ask(OWNER, semantic=False)
    assert (found.answer == prose, found.observer == "small") == (is_kept, is_kept)
    assert "Platform Team" in found.answer
    assert "Solr" not in json.dumps(model.asked[-1])
    asked = len(model.asked)
    assert shop.workspace.ask("Which volcano erupted?", semantic=False).answer is None
    assert len(model.asked) == asked


DNS = {
    "zones.md": "# DNS zones\n\nEach stack has a DNS zone of its own, which is private.",
    "cache.md": "# Caching\n\nThe cache keeps each page for five minutes. Cache uses Redis.",
}


@pytest.mark.parametrize("question", ["Summarize the DNS decisions", "An overview of DNS zones?"])
def test_a_broad_question_on_one_topic_sums_up_that_topic(shop, question):
    ingest(shop, DNS)
    found = shop.workspace.ask(question, semantic=False)
    assert [theme.name for theme in found.themes] == ["DNS zones"]
    assert '"Each stack has a DNS zone of its own, which is private." (zones.md:3)' in found.answer


@pytest.mark.parametrize("question", ["What is the overall cache?", "Summarize the volcanoes"])
def test_no_summary_without_a_known_topic_to_sum_up(shop, question):
    ingest(shop, DNS)
    assert shop.workspace.ask(question, semantic=False).themes == ()


def test_a_moved_record_keeps_its_author_and_its_date(shop):
    record = QUEUE.replace("* Deciders: Ada Lovelace", "")
    signed = ("--author=Ada <ada@example.com>", "--date=2019-03-01T12:00Z")
    commit = shop.commit("Add the queue", record, *signed)
    for old, new in (("docs", "doc"), ("doc", "design")):
        shop.git("mv", old, new)
        shop.commit("Move the documents")
    shop.workspace.ingest(["design"])
    assert paths(shop, WHO)[0][0] == f"Ada AUTHORED Send invoices through the queue @{commit}"
    assert shop.traces("enqueue")[0].created == "2019-03-01T12:00:00Z"


def test_one_record_does_not_crowd_out_another(shop):
    wordy = "\n\n".join(f"Postgres on RDS has drawback {number}." for number in range(9))
    form = "# {}\n\n## Context\n\n{}\n\n## Decision\n\n{}"
    files = {
        "adr/1.md": form.format("Postgres on RDS", wordy, "Not yet."),
        "adr/2.md": form.format("Hosting", "It is a chore.", "Postgres moves to RDS after all."),
    }
    ingest(shop, files)
    assert "adr/2.md:9" in str(paths(shop, "Is Postgres on RDS?", limit=4))


def test_what_was_recorded_has_a_place_or_a_url_as_its_source(shop):
    first, second = (shop.record(f"The {who} insists on rounding", RATE) for who in ("bank", "law"))
    loose = shop.record("Customers expect rounding")
    found = shop.workspace.ask("Why is there rounding?", semantic=False).paths
    assert {(path[0].from_, path[0].source) for path in found} == {
        (f"Keep totals right ({first.id})", "shop/tax.py:1"),
        (f"Keep totals right ({second.id})", "shop/tax.py:1"),
        (f"Keep totals right ({loose.id})", f"codegraph://memory/{loose.id}"),
    }
    ledger = shop.workspace.add_entity("Service", "Ledger")
    shop.workspace.link(ledger.id, "USES", TOTAL, reason="It books each sum")
    assert paths(shop, "What does the Ledger use?")[0][0] == f"Ledger USES {TOTAL} @shop/cart.py:3"
