"""The words of a comment that are only manners."""

import re

_PRAISE = (
    "nice|good|great|excellent|awesome|cool|neat|perfect|lovely|clever|fair|amazing|brilliant"
    "|beautiful|fantastic|wonderful|interesting|helpful|fine|better|cleaner|right|correct|true"
)
_PHRASE = re.compile(
    rf"""(?ix) (?:
        (?:many\ )?(?:thanks?(?:\ ?you)?|thx|ty|cheers)(?:\ (?:a\ lot|so\ much|very\ much|again))?
            (?:\ for(?:\ (?!but\b)[\w']{{1,20}}){{1,6}})?
      | (?:(?:that|this|it)(?:'?s|\ is|\ looks)\ |looks?\ |sounds?\ |you(?:'re|\ are)\ |all\ )?
            (?:(?:a|very|really|so|much|super|totally|absolutely)\ ){{0,3}}(?:{_PRAISE})
            (?:\ (?:catch|call|point|idea|work|job|find|spot|one|suggestion|question|change|fix
                  |improvement|addition|cleanup|refactor|test|solution|stuff|enough|now|answer
                  |to\ know)s?)?
            (?:\ to\ me)?
      | (?:(?:that|this|it)\ )?makes?\ sense(?:\ to\ me)? | (?:that\ )?works\ for\ me | well\ done
      | (?:i\ )?(?:really\ )?(?:love|like)\ (?:it|this|that)(?:\ \w{{1,20}})?
      | (?:i\ (?:do\ )?)?agreed? | (?:i'll|will)\ (?:do|fix|change|update)(?:\ (?:it|this|that))?
      | lgtm|sgtm|ptal|approved?|ship\ it|\+1|ack|noted|understood|got\ it|gotcha|i\ see|til|ping
      | ok(?:ay)?|sure|yes|yeah?|yep|yup|indeed|of\ course|alright|no\ (?:problem|worries)
      | hi|hey|hello|o+h+|a+h+|h+m+|w?o+ps|wow|lol|(?:ha){{2,5}}|sorry|my\ bad|apologies
      | (?:cc\ )?@[\w-]{{1,40}} | [:;]-?[DP] | 谢谢|好的|嗯{{1,3}}|merci|danke|gracias|спасибо
    )(?![\w'-])"""
)
_PAUSE = re.compile(r"$|[^\w\s`'\"(/=]| (?:[^\w\s`'\"(/=.]|but\b)")
_NEEDS_NO_PAUSE = re.compile(r"(?i)[ao]h+|hm+|ok(?:ay)?|yeah|yes|yep|oops|hi|hey|@[\w-]+")
_SEPARATOR = re.compile(r"(?:[^\w`'\"(\[@+./#$<*~-]|[.-](?![\w/-])|but\b){0,40}")
_BOT_COMMAND = re.compile(
    r"(?i)(?:/[a-z][\w-]{1,30}|@[\w-]{0,30}(?:bot|bors|rabbitai)|bors)(?: [\w@+=/-]{1,40}){0,3}"
)


def without_courtesy(sentence: str) -> str:
    """From the first word of substance on, which is nothing for "Nice, thanks!"."""
    if _BOT_COMMAND.fullmatch(sentence):
        return ""
    kept_from = position = 0
    while phrase := _PHRASE.match(sentence, _after_separator(sentence, position)):
        position = phrase.end()
        # "Good names matter" opens with praise, but no pause follows it.
        if _PAUSE.match(sentence, position) or _NEEDS_NO_PAUSE.fullmatch(phrase[0]):
            kept_from = _after_separator(sentence, position)
    rest = sentence[kept_from:]
    return rest if re.search(r"[\w`]", rest) else ""


def _after_separator(sentence: str, position: int) -> int:
    separator = _SEPARATOR.match(sentence, position)
    return separator.end() if separator else position
