"""Which of a site's devices play each step of a check-in, and when it is too late to."""

from sqlalchemy import Connection

from hallwatch.floorplan.contacts import HOME_ASSISTANT, Response
from hallwatch.messages.question import Question
from services.notifier import targets
from services.store import outbox, questions
from services.store.sites import Site


def rules_for(site: Site, question: Question) -> dict[str, Response]:
    """A device with no firmer question of its own plays the first one again."""
    rules = targets.responses(site.floorplan)
    firmer = {rule.device for rule in rules.values() if rule.when == "asks_again"}

    def plays(rule: Response) -> bool:
        if question.step == "asked_again":
            return rule.when == "asks_again" or (rule.when == "asks" and rule.device not in firmer)
        return rule.when == ("asks" if question.step == "asked" else "stops_asking")

    return {label: rule for label, rule in rules.items() if plays(rule)}


def players(connection: Connection, site: Site, question: Question, now: float) -> list[str]:
    """The targets' labels. A replay makes no sound in anybody's home, and what was never started isn't stopped."""
    is_started = question.status == "asked" or outbox.about(connection, site.id, question.id)
    if not (site.live and site.notify and is_started) or is_too_late(connection, question, now):
        return []
    return [*rules_for(site, question), *[HOME_ASSISTANT] * bool(targets.home_assistant(site))]


def is_too_late(connection: Connection, question: Question, now: float) -> bool:
    """A question is played only while it is the latest word. What was switched on is switched off however late."""
    is_latest = questions.latest(connection, question.site, 1) == [question]
    return question.is_stale(now) or (question.status == "asked" and not is_latest)
