"""The patterns and tables by which cells are read. A fitted encoder keeps its own."""

from dataclasses import dataclass

from skpuot._storage import stored

CURRENCY = r"[a-z]{0,2}\$|[£¥\u20a0-\u20bf]|usd|eur|gbp|chf|jpy|cny|inr|aud|cad|brl"


@stored("Rules")
@dataclass(frozen=True)
class Rules:
    """All that an encoding rests on, besides what `fit` learns of each column."""

    gap: str = r"(?i)[-–—?.]|#?n/?a|n\.a\.|nan|nat|null|<na>|\\n"  # noqa: RUF001
    # Among numbers and dates these are gaps too. Among categories they are levels.
    no_value: str = r"(?i)[-–—?.]*|none|nil|missing|unknown|#[a-z/0]+[!?]|0000-00-00.*"  # noqa: RUF001
    longest_value: int = 64
    # In standard deviations. Values further out than this count by their logarithm.
    tail: float = 3.0

    number: str = rf"""(?ix)
        (?:[<>≤≥~]=?\ ?)?
        (?P<sign>[-+(]?) \ ? (?P<currency>{CURRENCY})? \ ? (?P<inner>[-+(]?)
        (?P<digits>[\d.,'\ ]*\d\.? (e[-+]?\d+)? | inf(inity)?$)
        (?P<scale>(?-i:k|K|M|bn)\b)? \+? \ ?
        (?P<unit>{CURRENCY} | ([^\W\d_]|[%‰°])[\w/]*)? \ ? (?P<last>[-)]?)
    """
    # Thousands come in threes, or in India in twos before the last three.
    digits: str = (
        r"([1-9]\d?\d?([{0}' ]\d\d\d?)*[{0}' ]\d\d\d|\d*)(\{1}\d*)?(e.*)?|inf.*"
    )
    scales: tuple[tuple[str, float], ...] = (
        ("k", 1e3),
        ("K", 1e3),
        ("M", 1e6),
        ("bn", 1e9),
    )
    # What a cell may add in a column that has no unit.
    free_unit: str = CURRENCY
    yes: str = "(?i)yes|true|wahr|vrai|verdadero"
    no: str = "(?i)no|false|falsch|faux|falso"
    duration: str = (
        r"(-?\d{1,5} days?,? \+?)?\d{1,3}:\d\d(:\d\d(\.\d+)?)?|-?\d{1,5} days?"
    )

    iso: str = r"(\d{4}([-/]\d\d$|-\d\d-\d\d|\d{4})).{0,30}"
    # Since 1970, as `to_json` writes dates. Fewer digits might count seconds.
    milliseconds: str = r"-?\d{11,13}(\.0)?"
    clear_days: str = (
        "%Y-%m-%d|%Y/%m/%d|%Y.%m.%d|%m/%Y|%m-%Y|%d %b %Y|%b %d %Y|%Y %b %d|%b %Y|%Y %b"
    )
    months: str = (
        "january february march april may june "
        "july august september october november december"
    )
    time: str = r"""(?x)
        (?: (?<=\d)t | (?<!\d) ) (?P<hour>\d\d?) (?=:|\ ?[ap]\.?m)
        (?P<minutes>:[\d:]+ (?:[.,]\d+)?)? \ ? (?: (?P<half>[ap]) \.?m\.? )? \ ?
        (?: (?:utc|gmt|z)\b | (?P<zone>[a-z]+/[a-z_]+|[a-z]{2,5})\b )? \ ?
        (?: (?P<offset>[-+][\d:]+) (?:\ \(?[a-z]{2,5}\)?$)? )?
    """
    filler: str = (
        r"\b(at|of|(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?)\b"
        r"|(?<=\d)(st|nd|rd|th)\b"
    )

    # A level is the same with only the groups of a match: "07.0" is 7, and "no." is no.
    level: str = r"^(-?)0*(0|[1-9]\d*+)(?:\.0++)?$|(?<=[^\W\d])\.$"
    tag: str = r"""'([^']*)'|"([^"]*)"|([^\s,;|\[\](){}]+)"""
    # Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
    unspaced: str = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
