"""Finds secrets that only the words beside them give away: `DB_PASSWORD=…`, "the token is …".

First a name such as "password" is found, in English or Spanish, and then the value that follows it. That
value is a secret unless it is a placeholder, code or plain prose.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hexacore.parsers.language_tables import source_suffixes

# Names, and the three forms in which a value follows one.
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
_CHANGE_VERBS = ("to", "a", "por")

# Values.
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
          |auth|hmac|u?int|float|varchar|char|bytes?|chacha|poly|v|s|ec|[ui]|adr|fido|log)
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
    | .*\.(?:txt|json|ya?ml|toml|ini|env|md|pem|p12|pfx|com|org|net|io)
    """
)
_GROUPS = re.compile(r"(?i)[a-z]{4,8}(?:-[a-z]{4,8}){2,}")
_UNSPOKEN = re.compile(r"(?i)(?![cgpst]h|.[cgpst]h|ght|s[cpt][lr]|ck|..s\b)[^\Waeiouy]{3}")
_SCRAMBLED = re.compile(r"[A-Z]*+(?:(?:[a-z]{1,3}[A-Z]{2,}+){2}|(?:[a-z]{1,2}[A-Z]++){4})[A-Za-z]*")
_CALLS_ITSELF_SECRET = re.compile(r"[a-z]{2,}secret[a-z]*|secret(?!ar)[a-z]{3,}")

# Words that make another thing of "password": a password reset, a password test.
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


class Secret(NamedTuple):
    start: int
    end: int
    kind: str
    """For messages, such as "a password"."""


class _NamedValue:
    """A name such as `DB_PASSWORD`, and the value after it, which may be a secret."""

    def __init__(self, name: re.Match[str], match: re.Match[str], in_prose: bool) -> None:
        """`match` is of `_ASSIGNED`, `_STATED` or `_ADJACENT`, and starts where `name` ends."""
        self.name, self.match, self.in_prose = name, match, in_prose
        groups = self.match.groupdict()
        self.word = self.name[0]
        self.is_quoted = bool(groups["quoted"])
        self.value: str = groups["quoted"] or _trimmed(groups["bare"])
        self.start = self.match.start("quoted" if self.is_quoted else "bare")
        self.sign, self.verb = groups.get("sign", ""), groups.get("verb", "")
        self.is_assigned, self.is_adjacent = self.match.re is _ASSIGNED, self.match.re is _ADJACENT
        self.is_equated = self.is_assigned or self.verb in ("is", "es")
        self.before = self.name.string[max(0, self.name.start() - 30) : self.name.start()]
        self.after = self.name.string[self.match.end() : self.match.end() + 32]

    @property
    def ends_sentence(self) -> bool:
        return bool(_SENTENCE_END.match(self.match.string, self.match.end()))

    @property
    def ends_clause(self) -> bool:
        return self.ends_sentence or bool(_CLAUSE_END.match(self.match.string, self.match.end()))

    @property
    def is_variable(self) -> bool:
        """In code, `token = next_token2` and `password=hashed_pw_v2` pass a variable on."""
        is_bare_code = not self.in_prose and not self.is_quoted
        return is_bare_code and bool(re.fullmatch(r"[a-z]+(?:_[a-z]+|[A-Z][a-z]+)+_?v?\d?", self.value))

    @property
    def surely_names_a_password(self) -> bool:
        """`pass`, `pwd` and `clave` have other meanings, except as the end of a setting's name."""
        is_in_connection_string = self.before.endswith(";") and self.word.lower() == "pwd"
        return len(self.word) > 5 or self.before.endswith("_") or is_in_connection_string

    @property
    def surely_names_a_key(self) -> bool:
        """True for `apiKey` and `authToken`. A parser has tokens too, and success has a secret."""
        return self.word.lower().endswith("key") or bool(_OF_A_SERVICE.search(self.before[-10:]))


def named_secrets(text: str, *, prose: bool) -> Iterator[Secret]:
    """Yield the secrets in a text.

    In `prose`, unlike in code, a bare word after `password:` is not the name of a variable or a type.
    """
    for match in _CHOSEN.finditer(text) if prose else ():
        if looks_made_up(match[1], 6):
            yield Secret(*match.span(1), "a password")
    yield from _login_passwords(text)
    position = 0
    for name in _NAME.finditer(text):
        if name.start() >= position and (secret := _secret_after(name, prose)):
            position = secret.end
            yield secret


def _login_passwords(text: str) -> Iterator[Secret]:
    """Yield the password of each pair such as "log in as admin / hunter2"."""
    for match in _LOGIN.finditer(text):
        # `feature/login2` and `auth:step2` are no logins, so without blanks the user must look like one.
        is_pair = " " in match["sign"] or _ACCOUNT.fullmatch(match["user"])
        if is_pair and looks_made_up(value := _trimmed(match["value"]), 6) and not value.isdigit():
            yield Secret(match.start("value"), match.start("value") + len(value), "a password")


def _secret_after(name: re.Match[str], prose: bool) -> Secret | None:
    """Return the secret that is assigned to a name, or that a sentence gives for it."""
    if _NOT_A_SECRET_KEY.match(name.string, name.end()):
        return None
    for form in (_ASSIGNED, _STATED, _ADJACENT):
        if match := form.match(name.string, name.end()):
            named = _NamedValue(name, match, prose)
            if kind := _kind_of_secret(named):
                return Secret(named.start, named.start + len(named.value), kind)
    return None


def _kind_of_secret(named: _NamedValue) -> str | None:
    if named.name["password"] and _is_in_connection_string(named):
        return "a connection string with a password"
    is_code = not named.is_quoted and _CODE.match(named.value)
    if not named.value or is_code or _is_about_another_thing(named) or not _is_secret(named):
        return None
    return "a password" if named.name["password"] else "an API key or token"


def _is_secret(named: _NamedValue) -> bool:
    if named.is_equated and named.word.lower() != "pass" and _only_looks_like_code(named.value):
        return bool(named.name["password"]) or named.surely_names_a_key
    if _refers_to_a_secret(named.value):
        return False
    if named.is_assigned and is_one_long_run(named.value):
        return True
    return _is_password(named) if named.name["password"] else _is_key(named)


def _is_in_connection_string(named: _NamedValue) -> bool:
    """Return whether the value is as in `User Id=sa;Password=secret`, where even a plain word counts."""
    if named.sign != "=" or not named.value.isalpha() or named.value.isupper():
        return False
    return named.before.endswith(";") or bool(re.match(r";[\w ]{1,30}=", named.after))


def _is_about_another_thing(named: _NamedValue) -> bool:
    """Return whether the sentence is about a test, a page or a rule: "the password test is test_login2"."""
    if named.is_adjacent:
        return bool(_TEST_NAME.fullmatch(named.value))
    words = named.match["between"].split() if named.verb in ("is", "was", "are") else []
    if not words or _OF_OR_FOR.fullmatch(words[0]) or _ITSELF.fullmatch(words[0]):
        return False
    return bool(_IDENTIFIER.fullmatch(named.value) or (_TOPIC.fullmatch(words[0]) and len(named.value) < 20))


def _is_key(named: _NamedValue) -> bool:
    value = named.value
    if _is_key_in_env_file(named):
        return True
    if looks_made_up(value, 8 if named.is_assigned else 12):
        return not named.is_variable
    if named.is_adjacent or not (named.in_prose or named.is_quoted):
        return False
    calls_itself_secret = len(value) < 100 and _CALLS_ITSELF_SECRET.fullmatch(value)  # `supersecret`
    return bool(calls_itself_secret) or (_is_unusual_word(value) and _is_word_given_as_key(named))


def _is_key_in_env_file(named: _NamedValue) -> bool:
    """Return whether the value is as in `JWT_SECRET=whatever-you-like`."""
    is_variable = named.sign == "=" and named.word.isupper()
    return is_variable and len(named.value) >= 8 and ("-" in named.value or not is_plain(named.value))


def _is_unusual_word(value: str) -> bool:
    # With capitals or underscores it would be the name of a variable.
    return len(value) >= 8 and value.isalpha() and value.islower() and not is_plain(value)


def _is_word_given_as_key(named: _NamedValue) -> bool:
    repeats_the_name = _letters(named.word) in named.value
    if repeats_the_name or not named.surely_names_a_key or not (named.is_quoted or named.ends_clause):
        return False
    if named.is_assigned:
        return " " not in named.word and "," not in named.sign
    return named.is_equated and bool(_OWNED.search(named.before))


def _is_password(named: _NamedValue) -> bool:
    value = named.value
    if _means_passing(named):
        return False
    if named.is_adjacent:
        return _is_adjacent_password(named)
    if looks_made_up(value, 5) and not named.is_variable:
        return not (value.isdigit() and named.verb in _CHANGE_VERBS)  # "Shorten the password to 12345"
    if not named.surely_names_a_password or len(value) < 4:
        return False
    return _is_assigned_word_a_password(named) if named.is_assigned else _is_stated_word_a_password(named)


def _means_passing(named: _NamedValue) -> bool:
    """Return whether the name is the verb "pass", or a test's result: `--- PASS: TestOrder2`, `pass: 12`."""
    if named.word.lower() != "pass" or named.surely_names_a_password:
        return False
    is_result = (named.word.isupper() and ":" in named.sign) or (named.match["bare"] or "").isdigit()
    return is_result or not named.is_assigned


def _is_adjacent_password(named: _NamedValue) -> bool:
    value = named.value
    if named.in_prose and named.surely_names_a_password and _is_told_to_use(named):
        return True
    return looks_made_up(value, 6) and not value.isdigit() and not named.is_variable


def _is_told_to_use(named: _NamedValue) -> bool:
    """Return True for "use password swordfish for staging", and False for "use password managers for…"."""
    word = named.value
    if len(word) < 6 or not word.isalpha() or word.endswith("s") or is_plain(word) or _TOPIC.fullmatch(word):
        return False
    return bool(_TOLD_TO_USE.search(named.before) and _WHERE_TO_USE.match(named.after[:10]))


def _is_passphrase(named: _NamedValue) -> bool:
    return named.in_prose and named.is_equated and bool(_PASSPHRASE.fullmatch(named.value))


def _is_stated_word_a_password(named: _NamedValue) -> bool:
    """Decide "the password is VALUE" for a value that doesn't look made up."""
    if _is_passphrase(named):
        return True
    if named.verb in (*_CHANGE_VERBS, "are", "son") or is_plain(named.value):
        return False
    is_owned = bool(_OWNED.search(named.before)) and named.ends_clause
    is_pin = named.value.isdigit() and named.ends_sentence
    return named.is_quoted or (named.in_prose and (is_owned or is_pin))


def _is_assigned_word_a_password(named: _NamedValue) -> bool:
    """Decide `password = VALUE` for a value that doesn't look made up."""
    if _is_passphrase(named):
        return True
    if named.is_quoted:
        return _is_quoted_word_a_password(named)
    if named.sign == "=" and (named.word.isupper() or named.before.rstrip().endswith((";", "?", "&", "--"))):
        return True  # In an env file, a connection string, a query string or a command line.
    return named.in_prose and (named.ends_sentence or named.sign == "=") and not is_plain(named.value)


def _is_quoted_word_a_password(named: _NamedValue) -> bool:
    repeats_the_name = _letters(named.before + named.word).endswith(_letters(named.value))
    is_description = is_plain(named.value) and not re.search("[-_]", named.value)
    return not (repeats_the_name or is_description or "," in named.sign)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


def _trimmed(value: str) -> str:
    """Return a value without the query string, closing tag or punctuation that follows it."""
    value = re.split(r"&(?=\w+=)|</|\\n", value, maxsplit=1)[0]
    return value if value[:1] in "<{[" else value.rstrip(".:)]}>?")


def _refers_to_a_secret(value: str) -> bool:
    """Return whether a value only stands for one, as `${DB_PASSWORD}` and `settings.api_key` do."""
    return bool(_PLACEHOLDER.fullmatch(value) or _REFERENCE.fullmatch(value))


def is_placeholder(value: str) -> bool:
    """Return whether a value is one to fill in, such as `<token>` or `your-key-here`."""
    return bool(_PLACEHOLDER.fullmatch(value) or re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", value))


def is_plain(value: str) -> bool:
    """Return whether a value is a word that describes a password, or a message about one."""
    return bool(_MESSAGE.search(value) if " " in value else _PLAIN.fullmatch(value))


def looks_made_up(value: str, shortest: int) -> bool:
    """Return whether a value mixes letters with digits or symbols, and is no name such as `sha256`."""
    if len(value) < shortest or " " in value or _refers_to_a_secret(value) or _is_technical(value):
        return False
    if _is_in_groups(value) or (len(value) >= 10 and _SCRAMBLED.fullmatch(value)):
        return True
    if re.search(r"\d|[!@#$%^&*+].|.[@#$%^&*]", value):
        return True
    return len(value) >= 20 and len(re.findall(r"[a-z][A-Z]", value)) * 5 >= len(value)


def is_one_long_run(value: str) -> bool:
    """Return whether a value is too long for a word, and not made of words as an identifier is."""
    return bool(re.fullmatch(r"[a-z]{16,}|[A-Z]{16,}", value)) and not is_placeholder(value)


def _only_looks_like_code(value: str) -> bool:
    """Return whether a value, like `my.pass.word1`, is dotted but is no attribute that holds a secret."""
    if not _DOTTED.fullmatch(value) or value.lower().endswith(source_suffixes()):
        return False
    return not (_HOLDER.fullmatch(value) or _PLACEHOLDER.fullmatch(value))


def _is_in_groups(value: str) -> bool:
    """Return whether a value is groups of one length that, unlike `read-only-user`, can't be spoken."""
    groups = value.split("-")
    is_even = _GROUPS.fullmatch(value) and len(set(map(len, groups))) == 1
    return bool(is_even) and 2 * sum(bool(_UNSPOKEN.search(group)) for group in groups) >= len(groups)


def _is_technical(value: str) -> bool:
    position = 0
    while position < len(value) and (part := _TECHNICAL.match(value, position)):
        position = part.end()
    return position == len(value)
