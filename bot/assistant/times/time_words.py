"""The words that speak of time, by what they can say of it. Each pattern is for lower case."""

import re

from bot.assistant.times.clocks import PERIOD, SPELLED_HOUR
from bot.assistant.times.lengths import UNIT
from memory.dates.words import MONTH, SPELLED, WEEKDAY

_EVENTS = "breakfast|brunch|lunch|dinner|supper|tea|work|school|class|bed|dark|close"
_FEASTS = (
    "diwali|holi|eid|ramadan|c?hanukk?ah|passover|purim|yom kippur|rosh hashanah|kwanzaa|lent"
    "|pentecost|advent|juneteenth|solstice|equinox|anniversary"
)
_LEADS = (
    "in|of|come|over|by|until|till?|before|after|during|through|early|mid|late|next|last|this"
    "|every|each"
)
_SPELLINGS = (
    r"\w*morrow|tomm?orr?ow|today|tonight|tom[oa]r+\w*|tomoz|tmo?[rwz]+|2m[or]\w*|2day|2nite|tdy"
)
# "Tomorrow" and the weekdays, as they slip into English from the languages most often mixed in.
_FOREIGN = (
    "ma[ñn]ana|lunes|martes|mi[eé]rcoles|jueves|viernes|s[aá]bado|amanh[ãa]|demain|lundi|mardi"
    "|mercredi|jeudi|vendredi|samedi|dimanche|(?:über)?morgen|montag|dienstag|mittwoch|donnerstag"
    "|freitag|samstag|sonntag|(?:dopo)?domani|(?:lune|marte|mercole|giove|vener)d[iì]|sabato"
    r"|domenica|imorgon|jutro|yar[ıi]n|besok|bukas|(?:после)?завтра|\w*(?:明天|明日|내일)\w*"
)


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])(?:{pattern})(?![^\W_]|'s\b)")


# Nouns, which may also name a thing: "the morning pills", "plan the week".
DAY_NOUNS = _compile(
    rf"[a-z]*day|{WEEKDAY}(?<!sun)(?<!sat)|w(?:ee)?k(?:e?nd)?|(?:mid-?)?(?:week|month|year)|eve"
    rf"|fortnight|quarter|term|semester|holidays|vacation|q[1-4]|eo[wmy]|{_FEASTS}"
    r"|(?:janu|febru)ary|july|(?:septem|octo|novem|decem)ber|(?:dai|week|month|year|night)ly"
)
CLOCK_NOUNS = _compile(
    rf"(?:mid)?{PERIOD}|nite|arvo|eve|[a-z]*time|hours?|hrs?|min(?:ute)?s?|noon|midday"
    r"|o'?clock|nightfall|daybreak"
)

# These say when, wherever they stand.
DAYS = _compile(
    rf"{_SPELLINGS}|(?:{_LEADS})[ -](?:{MONTH}|20\d\d|(?:the )?(?:spring|summer|autumn|fall"
    rf"|winter))|(?:next|nxt|last|this|following|same|that|all) (?:{UNIT}|weekend|time|night)"
    rf"|(?:\w*(?<!holi)(?<!birth)day|week(?:end)?|month|year|{PERIOD})s(?! of)"
    r"|night before|morning after|ago|in a (?:bit|while)|sleeps|on (?:\w+ ){1,2}night"
)
FOREIGN_DAYS = _compile(_FOREIGN)
CLOCKS = _compile(
    rf"(?:at|by|around|before|after|until|during|over|straight from)"
    rf" (?:\d[\w:.]*|(?:the )?(?:{_EVENTS}))"
    r"|first thing|last thing|eod|cob|close of business|later|(?<!the )(?:early|late)|soon|asap"
    rf"|(?:\d+|{SPELLED_HOUR})[ -]?ish|first light"
    r"|(?:end|start|middle) of (?:the )?day|[ap]\.m|pm|overnight|@ ?\d+|(?:earlier|sooner) than"
    r"|between|dawn|dusk|sun(?:set|rise|down|up)|on (?:my|the) (?:way|commute|break|lunch)"
)
NUMERALS = _compile(
    r"\d[\d:.]* ?(?:[ap]m|uhr)|\d\d? h|(?<![$€£.])[012]?\d[.:][0-5]\d(?!\.\d)"
    r"|(?<!-)[012]?\d[0-5][05](?: ?hrs)?$"
)
DATE_NUMERALS = _compile(r"(?<![$€£.-])[0-3]?\d[./-][0-3]?\d(?![./-]\d)|20\d\d[01]\d[0-3]\d")
# A number that neither counts a thing ("2 tickets") nor labels one ("room 5") may be any part.
LOOSE_NUMBERS = re.compile(
    rf"(?:,|\b(?:on|in|at|by|about|towards?|near|las?|um|à)) (?:\d{{1,4}}|{SPELLED}(?: {SPELLED})?)"
    r"(?= _|[ ,.!?)]*$|, )"
)
REPEATS = _compile(
    r"always|regularly|recurring|repeating|routinely|periodically|alternat(?:e|ing)|evry|ev|twice"
    r"|thrice|from (?:now|here|then) on|going forward|thereafter|onwards?"
    r"|(?:semi|bi|tri)-?(?:week|month|annual)ly"
)

# These tie a time to an event, whose own time is unknown.
AFTER_EVENT = _compile(
    rf"when(?:ever)?|once|just as|as soon as|while|whilst|(?:after|during)(?! (?:{_EVENTS})\b)"
)
BEFORE_EVENT = _compile("before|until|till?")
LIMITS = _compile(
    r"while|whilst|during|until|till?|unless|throughout|except|excluding|skip(?:ping)?|only"
    r"|as long as|starting|beginning|ending|stop(?:ping)? (?:after|on|when|at)"
    r"|(?:when(?:ever)?|once) (?:i|we)(?:'\w+)?|the (?:rest|remainder|month|duration) of|in term"
    rf"|as of|as from|for (?:{MONTH}|another|a few|several)|x ?\d+|doses|\d\d? ?(?:to|-) ?\d\d?$"
)

# These change a time that is otherwise whole.
ALTERING = re.compile(
    rf"\b(?:{UNIT}'? (?:before|earlier|early|prior|ahead|in advance|beforehand|notice|warning"
    r"|heads.up)|(?:every|each) (?:few|couple|several|other|so often|\d+)|bi-?(?:week|month)ly"
    rf"|(?:twice|thrice|times|\dx) (?:a|per|each) {UNIT}|(?:and|then) again|repeat(?:ing|edly)"
    r"|all (?:week|month|year)|and the (?:next day|day after)|except (?:on )?(?:\w+ )?holidays"
    r"|(?:his|her|their|your) time|time ?zone|keep (?:remind|nagg|ping)ing|remind me again"
    rf"|(?:make (?:it|that)|i meant?|no,|or rather) (?:\d+|{SPELLED}))\b|[,(] ?[ap]m\)?$"
)
