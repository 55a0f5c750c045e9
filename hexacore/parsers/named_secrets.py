"""Secrets that only the words beside them give away: `DB_PASSWORD=…`, "the token is …"."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


_NAME = re.compile(
    r"""(?ix)(?=[pcstkal])(?:
      (?P<password>pass(?:word|wd|phrase|code)|contrase(?:ñ|n\u0303?)a|(?<![a-z])(?:pwd|pass|pw|clave))
    | secret(?:[-_ ]?(?:access[-_ ]?)?key(?:_base)?|[oa])?
    | (?<!step)(?<!step_)token  # A plan step's token is HexaCore's own, and agents must be able to read it.
    | (?<![a-z])(?:llave|sig(?==)|credentials?|credencial(?:es)?)
    | (?:api|access|account|private|signing|encryption|master|app|auth|licen[sc]e|client|subscription)
      [-_ ]?key
    )(?![^\W\d])(?!_)\d?"""
)
_VALUE = r"""(?:[bru]?(?P<quote>\\?["'`]|[“«\u2018])(?P<quoted>[^\r\n]{1,2000}?)(?:(?P=quote)|[”»\u2019])
    | (?P<bare>[^\s"'`,;]{1,2000}+))"""
_ASSIGNED = re.compile(
    rf"""(?x)(?:\\?["'`]|\*\*)?\]?(?:[ ]?:[ ]?&?(?i:str|string)|[ ]string)?
    (?P<sign>[ \t]{{0,20}}(?::=|=>|=(?![=~])|:(?!:)(?:\*\*)?
      |>(?=[^<\s]{{1,200}}</)|(?<=["']),(?=[ ]?["']))[ \t]{{0,20}})
    {_VALUE}"""
)
_STATED = re.compile(
    rf"""(?ix)(?:(?P<between>(?:[ ][\w'@./-]{{1,40}}){{0,7}}?)[ ]
    (?P<verb>is|was|es|era|ser[aá]|sigue[ ]siendo|to|a|por|are|son|(?=[:=]))
    (?:[ ](?:now|still|ahora))?[:=]?)[ ]{{1,4}}{_VALUE}"""
)
_ADJACENT = re.compile(rf"(?x)[ ]{_VALUE}")
_NOT_A_SECRET_KEY = re.compile(
    r"(?i) (?:primaria|for[aá]nea|ajena|compuesta|[uú]nica|de (?:cach|idempot|partic))"
)
_OWNED = re.compile(
    r"(?i)\b(?:my|our|mi|nuestra|admin|root|db|database|wifi|staging|prod(?:uction)?)(?: \w+)? $"
)
_OF_A_SERVICE = re.compile(r"(?i)(?:api|access|auth|bearer|bot|client|app|jwt|refresh|webhook)[-_]?$")
_PASSPHRASE = re.compile(r"(?!.*pass)(?:[a-z]{4,}+(?<!ed)(?:-|$)){3,}")
_CODE = re.compile(r"[$@]?[\w.:&>!?-]*[(\[{<]|[)\]}]")
_SENTENCE_END = re.compile(r"[.!]?[ \t]*(?:[\r\n]|\Z)")
_CLAUSE_END = re.compile(r"[,;] |(?<=\.) ")
_CHOSEN = re.compile(r"(?i)(?<!\S)[\"'`]?([^\s\"'`]{5,100}+)[\"'`]? (?:as (?:\w+ )?password|como contrase)")
_LOGIN = re.compile(
    r"""(?ix)\b(?:log[ -]?(?:in|on)|sign[ -]?in|cred(?:ential|enciale)?s|account|acceso|cuenta)\b
    (?:(?:[ ][\w.-]{1,40}){0,4}?(?:[ ](?:is|are|as|with|es|son|con)\b:?|:))?[ ]{1,4}
    [`"']?(?P<user>[\w.@+-]{2,60}+)[`"']?(?P<sign>[ ]/[ ]|[/:])[`"']?(?P<value>[^\s"'`,;/]{5,100}+)(?!/)"""
)
_ACCOUNT = re.compile(r"(?i)admin\w*|root|sa|postgres|guest|demo|.+@.+")
_TEST_NAME = re.compile(r"test_\w+|[tT]est[A-Z][a-z]\w+")


def named_secrets(text: str, *, prose: bool) -> Iterator[Secret]:
    """In `prose`, unlike in code, a bare word after `password:` is not the name of a variable or a type."""
    for match in _CHOSEN.finditer(text) if prose else ():
        if looks_made_up(match[1], 6):
            yield Secret(*match.span(1), "a password")
    for match in _LOGIN.finditer(text):
        # `feature/login2` and `auth:step2` are no logins, so without blanks the user must look like one.
        is_pair = " " in match["sign"] or _ACCOUNT.fullmatch(match["user"])
        if is_pair and looks_made_up(value := _trimmed(match["value"]), 6) and not value.isdigit():
            yield Secret(match.start("value"), match.start("value") + len(value), "a password")
    position = 0
    for name in _NAME.finditer(text):
        if name.start() >= position and (secret := _named(text, name, prose)):
            position = secret.end
            yield secret


def _named(text: str, name: re.Match[str], prose: bool) -> Secret | None:
    """The value that is assigned to a name such as `DB_PASSWORD`, or that a sentence gives for it."""
    if _NOT_A_SECRET_KEY.match(text, name.end()):
        return None
    for pattern in (_ASSIGNED, _STATED, _ADJACENT):
        if not (match := pattern.match(text, name.end())):
            continue
        group = "quoted" if match["quoted"] else "bare"
        value = match[group] if match["quoted"] else _trimmed(match[group])
        span = match.start(group), match.start(group) + len(value)
        if name["password"] and _in_connection_string(text, name, match, value):
            return Secret(*span, "a connection string with a password")
        if not value or (group == "bare" and _CODE.match(value)) or _is_aside(match, value):
            continue
        is_given = pattern is _ASSIGNED or (pattern is _STATED and match["verb"] in ("is", "es"))
        if is_given and name[0].lower() != "pass" and only_looks_like_code(value):
            is_secret = bool(name["password"]) or _names_a_key(text, name)
        elif stands_for_one(value):
            continue
        elif pattern is _ASSIGNED and is_one_long_run(value):
            is_secret = True
        else:
            is_secret = (_is_password if name["password"] else _is_key)(text, name, match, value, prose)
        if is_secret:
            return Secret(*span, "a password" if name["password"] else "an API key or token")
    return None


def _is_aside(match: re.Match[str], value: str) -> bool:
    """The sentence is about a test, a page or a rule that has to do with passwords."""
    if match.re is _STATED and match["verb"] in ("is", "was", "are"):
        return is_about_another_thing(match["between"], value)
    return match.re is _ADJACENT and bool(_TEST_NAME.fullmatch(value))


def _names_a_key(text: str, name: re.Match[str]) -> bool:
    """`apiKey`, `client_secret`, `authToken`. A parser has tokens too, and success has a secret."""
    before = text[max(0, name.start() - 10) : name.start()]
    return name[0].lower().endswith("key") or bool(_OF_A_SERVICE.search(before))


def _is_key(text: str, name: re.Match[str], match: re.Match[str], value: str, prose: bool) -> bool:
    if _is_setting(name, match, value):
        return True
    if looks_made_up(value, 8 if match.re is _ASSIGNED else 12):
        return not _is_name(value, match, prose)
    if match.re is _ADJACENT or not (prose or match["quoted"]):
        return False
    if calls_itself_secret(value):
        return True
    # One run of small letters. With capitals or underscores it would be the name of a variable.
    is_word = len(value) >= 8 and value.isalpha() and value.islower() and not is_plain(value)
    if not is_word or not _names_a_key(text, name) or re.sub(r"[\W_]", "", name[0]).lower() in value:
        return False
    ends = match["quoted"] or _SENTENCE_END.match(text, match.end()) or _CLAUSE_END.match(text, match.end())
    is_owned = _OWNED.search(text[max(0, name.start() - 30) : name.start()])
    is_setting = match.re is _ASSIGNED and " " not in name[0] and "," not in match["sign"]
    return bool(ends and (is_setting or (is_owned and match.re is _STATED and match["verb"] in ("is", "es"))))


def _trimmed(value: str) -> str:
    """Without the query string, closing tag or punctuation that follows it."""
    value = re.split(r"&(?=\w+=)|</|\\n", value, maxsplit=1)[0]
    return value if value[:1] in "<{[" else value.rstrip(".:)]}>?")


def _in_connection_string(text: str, name: re.Match[str], match: re.Match[str], value: str) -> bool:
    """`User Id=sa;Password=secret`, where even a plain word is the password."""
    if match.re is not _ASSIGNED or match["sign"] != "=" or not value.isalpha() or value.isupper():
        return False
    return text.endswith(";", 0, name.start()) or bool(
        re.match(r";[\w ]{1,30}=", text[match.end() : match.end() + 32])
    )


def _is_name(value: str, match: re.Match[str], prose: bool) -> bool:
    """In code, `token = token2` and `password=hashed_v2` pass a variable on."""
    return (
        not prose
        and not match["quoted"]
        and bool(re.fullmatch(r"[a-z]+(?:_[a-z]+|[A-Z][a-z]+)+_?v?\d?", value))
    )


def _is_setting(name: re.Match[str], match: re.Match[str], value: str) -> bool:
    """`JWT_SECRET=supersecret`, as an env file has it."""
    is_assigned = match.re is _ASSIGNED and match["sign"] == "=" and name[0].isupper()
    return is_assigned and len(value) >= 8 and ("-" in value or not is_plain(value))


def _is_verdict(name: re.Match[str], match: re.Match[str]) -> bool:
    """`--- PASS: TestOrder2`, `pass: 12345`."""
    return (name[0].isupper() and ":" in match["sign"]) or (match["bare"] or "").isdigit()


def _is_password(text: str, name: re.Match[str], match: re.Match[str], value: str, prose: bool) -> bool:
    before = text[max(0, name.start() - 30) : name.start()]
    # `pass`, `pwd` and `clave` have other meanings, except as the end of a setting's name.
    certain = len(name[0]) > 5 or before.endswith("_") or (before.endswith(";") and name[0].lower() == "pwd")
    if not certain and name[0].lower() == "pass" and (match.re is not _ASSIGNED or _is_verdict(name, match)):
        return False
    if match.re is _ADJACENT:
        after = text[match.end() : match.end() + 10]
        if prose and certain and not is_plain(value) and is_handed_over(before, value, after):
            return True
        return looks_made_up(value, 6) and not value.isdigit() and not _is_name(value, match, prose)
    if looks_made_up(value, 5) and not _is_name(value, match, prose):
        return match.re is _ASSIGNED or not value.isdigit() or match["verb"] not in ("to", "a", "por")
    if not certain or len(value) < 4:
        return False
    ends_sentence = bool(_SENTENCE_END.match(text, match.end()))
    if prose and _PASSPHRASE.fullmatch(value) and (match.re is _ASSIGNED or match["verb"] in ("is", "es")):
        return True
    if match.re is _STATED:
        if match["verb"] in ("to", "a", "por", "are", "son") or is_plain(value):
            return False
        is_owned = _OWNED.search(before) and (ends_sentence or _CLAUSE_END.match(text, match.end()))
        return bool(match["quoted"] or (prose and (is_owned or (ends_sentence and value.isdigit()))))
    if match["quoted"]:
        if re.sub(r"[\W_]", "", before + name[0]).lower().endswith(re.sub(r"[\W_]", "", value).lower()):
            return False
        return "," not in match["sign"] and not (is_plain(value) and not re.search("[-_]", value))
    setting = match["sign"] == "=" and (name[0].isupper() or before.rstrip().endswith((";", "?", "&", "--")))
    return setting or (prose and (ends_sentence or match["sign"] == "=") and not is_plain(value))


_PLACEHOLDER = re.compile(
    r"""(?ix)
    [$%@:]\{?[a-z_]+\}?%? | (?-i:\$[A-Z_][A-Z0-9_]*) | \$\d
    | .*(?:[$\#]\{|\$\(|\{\{|%\(|<%|\.\.\.|…|\*\*|xxxx).*
    | <.*> | \{.*\} | \[.*\] | (.)\1* | (?:your|tu|su)[-_ ].* | .*[-_ ](?:here|aqui|aquí)
    | (?:my|mi|the|new|old|db|user)?[-_]?
      (?:password|passwd|pass|pwd|secret|token|api[-_]?key|key|contrase[nñ]a|clave)
    | change[-_]?(?:me|it) | example | placeholder | redacted
    """
)
_REFERENCE = re.compile(
    r"""(?x)
    [A-Z][A-Z0-9]*(?:_[A-Z][A-Z0-9]*)+                         # the name of a variable
    | [&*$@]?[A-Za-z_]\w{0,30}(?:(?:[?&]?\.|::|->)[A-Za-z_]\w{0,40})+!?   # an attribute, or a file
    | \#\d+ | [A-Z]{2,10}-\d{1,6} | v?\d+(?:\.\d+)+[\w-]*      # a ticket, or a version
    | [!&*]+[A-Za-z_]+                                         # negated, or a pointer
    | (?:[a-z][a-z0-9+]*://|arn:|~?/[a-z.]|\.\.?/|[A-Z]:\\).*  # where it is kept
    | [a-z_.-]+\d?(?:/[a-z_.-]+\d?)+ | [\w./-]+\.[a-z]{1,5}(?::\d+)* | [\w.+-]+@[\w-]+\.[a-z.]+
    | [a-z_]+(?::[\w,]+)?(?:\|[a-z_]+(?::[\w,]+)?)+            # validation rules
    """
)
_TECHNICAL = re.compile(
    r"""(?ix)
    (?:(?:sha|md|aes|rsa|hs|rs|es|ps|ed|x|p|utf|base|argon|pbkdf|oauth|uuid|ulid|ipv|tls|http|rfc|iso|pkcs
          |auth|hmac|u?int|float|varchar|char|bytes?|chacha|poly|v|s|ec|[ui]|adr|fido|log|python)
       -?\d{1,5}(?:id|[id]|url)?
       |\d{1,4}(?:\.\d+)*
        (?:-?(?:bits?|bytes?|chars?|characters?|digits?|[smhdk]|ms|min|minutes?|hours?|days?|fa))?
       |1password|k8s|i18n|hmac|gcm|cbc|url|[a-z]+(?:ed|ly)|only|safe|long)
    (?:[-/+_](?!$)|$)
    """
)
_PLAIN_WORDS = """string str text bytes int number bool boolean any none null nil undefined true false yes
no optional required empty blank wrong weak strong short long invalid valid incorrect correct secret private
public safe secure insecure unknown unset set reset done todo pending ok fine good bad old new same
different unique random hidden plain plaintext bcrypt scrypt argon mandatory temporary sensitive gone lost
there here too not never always now again what hash vault env default simple complex ready current stale
kept sent shown known read held
broken input field elsewhere separate absent present critical essential necessary compulsory external
internal personal permanent readonly whatever overkill
opcional debil débil fuerte corta larga incorrecta correcta secreta segura insegura nueva
vieja antigua obligatoria temporal privada publica pública distinta diferente igual unica única aleatoria
vacia vacía valida válida invalida inválida pendiente hecho mala buena otra esa esta"""
_PLAIN = re.compile(
    "(?i)"
    + "|".join(_PLAIN_WORDS.split())
    + r"|\w+(?:ed|ing|ly|ble|less|ive|tion|[ai]d[ao]s?|mente)|[a-z]+(?:[-_][a-z]+)+"
)
_MESSAGE = re.compile(
    r"(?i)pass|contrase|clave|\b(?:is|are|must|should|not|the|an?|your|please|enter|required|invalid|too|at|be"
    r"|es|debe|no|la|el|de|tu|su)\b"
)
_DOTTED = re.compile(r"(?=.*\d)(?!v?\d+\.\d)[A-Za-z0-9]+(?:\.[A-Za-z0-9]+)+")
_HOLDER = re.compile(
    r"""(?ix)
    (?:self|this|cls|settings|config|cfg|conf|env|os|process|args|opts|options|params|req|request|form|data
       |body|input|props|state|user|creds|credentials|secrets|vault|ctx|row|var|fixtures?)\d*\..*
    | .*\.(?:[a-z\d]*(?:password|passwd|pwd|secret|token|key|hash|value)[a-z]*|pass)\d?
    | .*\.(?:txt|json|ya?ml|toml|ini|env|md|pem|p12|pfx|py|[jt]sx?|go|rs|rb|php|cs|dart|exs?|com|org|net|io)
    """
)
_GROUPS = re.compile(r"(?i)[a-z]{4,8}(?:-[a-z]{4,8}){2,}")
_UNSPOKEN = re.compile(r"(?i)(?![cgpst]h|.[cgpst]h|ght|s[cpt][lr]|ck|..s\b)[^\Waeiouy]{3}")
_SCRAMBLED = re.compile(r"[A-Z]*+(?:(?:[a-z]{1,3}[A-Z]{2,}+){2}|(?:[a-z]{1,2}[A-Z]++){4})[A-Za-z]*")
_CALLS_ITSELF_SECRET = re.compile(r"[a-z]{2,}secret[a-z]*|secret(?!ar)[a-z]{3,}")


def stands_for_one(value: str) -> bool:
    """`${DB_PASSWORD}`, `<token>`, `settings.api_key`, `your-key-here`."""
    return bool(_PLACEHOLDER.fullmatch(value) or _REFERENCE.fullmatch(value))


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(value) or re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", value))


def is_plain(value: str) -> bool:
    """A word that describes a password, or a message about one."""
    return bool(_MESSAGE.search(value) if " " in value else _PLAIN.fullmatch(value))


def looks_made_up(value: str, shortest: int) -> bool:
    """Letters mixed with digits or symbols, as no word and no name of an algorithm is."""
    if len(value) < shortest or " " in value or stands_for_one(value) or _is_technical(value):
        return False
    if _is_in_groups(value) or (len(value) >= 10 and _SCRAMBLED.fullmatch(value)):
        return True
    if re.search(r"\d|[!@#$%^&*+].|.[@#$%^&*]", value):
        return True
    return len(value) >= 20 and len(re.findall(r"[a-z][A-Z]", value)) * 5 >= len(value)


def is_one_long_run(value: str) -> bool:
    """Too long for a word, and not made of words as an identifier is."""
    return bool(re.fullmatch(r"[a-z]{16,}|[A-Z]{16,}", value)) and not is_placeholder(value)


def only_looks_like_code(value: str) -> bool:
    """`my.pass.word1` is shaped like an attribute, but not like one that holds a secret."""
    return bool(_DOTTED.fullmatch(value)) and not (_HOLDER.fullmatch(value) or _PLACEHOLDER.fullmatch(value))


def calls_itself_secret(value: str) -> bool:
    """`supersecret`, `mysecretkey`."""
    return len(value) < 100 and bool(_CALLS_ITSELF_SECRET.fullmatch(value))


def _is_in_groups(value: str) -> bool:
    """`abcd-efgh-ijkl`: groups of one length that, unlike `read-only-user`, can't be spoken."""
    groups = value.split("-")
    is_even = _GROUPS.fullmatch(value) and len(set(map(len, groups))) == 1
    return bool(is_even) and 2 * sum(bool(_UNSPOKEN.search(one)) for one in groups) >= len(groups)


def _is_technical(value: str) -> bool:
    position = 0
    while position < len(value) and (part := _TECHNICAL.match(value, position)):
        position = part.end()
    return position == len(value)


_TOPICS = """algorithm argument attribute auth based branch bug button case change check class code column
command confirm constant cookie criteria dialog email endpoint entry error example expiry feature field file
fixture flag flow form format grant hash header hint history input instead issue job label length library
limit link list logic login lookup mechanism message method middleware migration mode model module name
object page parameter path pattern policy prompt property provider query recovery regex request reset
response route rule salt schema scheme screen secret service setup spec step storage store strategy strength
string suite support system table task template test ticket timeout token tool type update variable vault
version view widget workflow above alone anywhere before below directly either elsewhere everywhere except
given inside itself together twice unless until without written chosen"""
_TOPIC = re.compile(
    rf"(?i)(?:{'|'.join(_TOPICS.split())})(?:e?s)?"
    r"|\w{3,}(?:[ai]tions?|ments?|ity|ness|[ae]nce|ies|(?:at|ect)ors?|(?:ag|ld|ck|sh|lp|od|dl|rs|et)ers?)"
)
# "The password string is …" still gives it.
_ITSELF = re.compile(r"(?i)code|secret|string|token|given|above|below|itself|written|chosen")
_OF_OR_FOR = re.compile(r"(?i)for|of|to|on|in|at|that|which|i|we|you|used|de|del|para|en|que")
_IDENTIFIER = re.compile(r"[a-z]+(?:_[a-z]+)+_?\d{0,3}|[A-Za-z][a-z]+(?:[A-Z][a-z]+)+\d{0,3}")
_TOLD_TO_USE = re.compile(
    r"(?i)\b(?:use|using|with|enter|try|type|and|usa|usar|con|y) (?:the |la )?(?:default )?$"
)
_WHERE_TO_USE = re.compile(r"(?i)[.!]?[ \t]*(?:[\r\n]|\Z)|, | (?:for|to|on|in|at|when|para|en)\b")


def is_about_another_thing(between: str, value: str) -> bool:
    """`between` stands before the verb: "the password *test* is test_login2"."""
    word = between.split()[0] if between.strip() else ""
    if not word or _OF_OR_FOR.fullmatch(word) or _ITSELF.fullmatch(word):
        return False
    return bool(_IDENTIFIER.fullmatch(value) or (_TOPIC.fullmatch(word) and len(value) < 20))


def is_handed_over(before: str, word: str, after: str) -> bool:
    """As in "use password swordfish for staging", and unlike "use password managers for staging"."""
    is_word = len(word) >= 6 and word.isalpha() and not _TOPIC.fullmatch(word) and not word.endswith("s")
    return is_word and bool(_TOLD_TO_USE.search(before) and _WHERE_TO_USE.match(after))
