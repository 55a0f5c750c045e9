"""Every secret here is made up, and put together at run time so that no scanner takes it for real."""

import pytest

from hexacore.models.errors import HexaCoreError
from hexacore.parsers.secrets import find_credential, mask_secrets, refuse_credentials

RANDOM = "a1B2c3D4" + "e5F6g7H8" + "i9J0k1L2" + "m3N4o5P6" + "q7R8"
WORD = "Tr0ub" + "4dor&3"
BEGIN, END = ("-----" + edge + " RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
ISSUED = [
    "AK" + "IA" + "Q3EGRT5YUIO7PLKJ",
    "ey" + "JhbGciOiJIUzI1NiJ9." + "ey" + "JzdWIiOiIxIn0." + RANDOM,
    "SG" + f".{RANDOM}.{RANDOM}",
    *(
        start + end + RANDOM
        for start, end in [("gh", "p_"), ("github", "_pat_"), ("gl", "pat-"), ("AI", "za")]
    ),
    *(
        start + end + RANDOM
        for start, end in [("sk", "-ant-api03-"), ("sk", "_live_"), ("xo", "xb-"), ("h", "f_")]
    ),
]
SECRETS = [
    *(("deploy with {} from now on", key) for key in ISSUED),
    *(
        (text, WORD)
        for text in (
            "the staging password is {}",
            "The password for the admin user is {}.",
            "la contraseña de la base de datos es {}",
            "la clave del servidor es {}, no la compartas",
            "contrasena: {}",
            "log in as admin with password {} and go on",
            "I changed the password to {}",
            "DB_PASSWORD={}",
            "export PGPASSWORD='{}'",
            '{{"password": "{}", "user": "ana"}}',
            "'password' => '{}',",
            'const dbPassword: string = "{}";',
            "<password>{}</password>",
            "postgres://app:{}@db.internal:5432/shop",
            "redis://:{}@cache:6379",
            "app:{}@tcp(db:3306)/shop",
            "Server=db;User Id=sa;Password={};Encrypt=true",
            "mysql -u root -p{} shop",
            "curl -u ana:{} https://example.invalid",
            "CREATE USER app WITH PASSWORD '{}';",
        )
    ),
    *(
        (text, RANDOM)
        for text in (
            "Authorization: Bearer {}",
            "my api key is {}",
            "el token de acceso es {}",
            "use the token {} for staging",
            "aws_secret_access_key = {}",
            "X-Api-Key: {}",
            "export STRIPE_KEY={}",
            "my key is {}",
            "GET /orders?access_token={}&page=2",
            "AccountName=shop;AccountKey={};EndpointSuffix=core",
            'os.getenv("SECRET_KEY", "{}")',
        )
    ),
    ("mongodb+srv://app:{}@cluster.example.invalid/shop", "p@ss" + "/w0rd"),
    ("amqp://app:{}@queue", "sec" + "ret"),
    ("password = '{}'", "correct horse" + " battery staple"),
    ("POSTGRES_PASSWORD={}", "sword" + "fish"),
    ("Password={};User Id=sa", "sec" + "ret"),
    ("API_TOKEN={}", "qwertyuiop" + "asdfghjk"),
    ("postgres://user:{}@localhost:5432/shop", "sec" + "ret"),
    ("JWT_SECRET={}", "super" + "secret"),
    ("SECRET_KEY={}", "django-" + "insecure-abc"),
    ("password={}", "hun" + "ter2"),
    ("client_secret={}", "abcDEF" + "ghiJKL"),
    ("the token is {}", "xKqPzR" + "tWvBnM"),
    ("password = {}", "my.pass" + ".word1"),
    ("The db password is {}.", "Blue.Sky" + ".42"),
    ("api_key: {}", "live.ab12" + ".cdef"),
    ("api key is {}", "abcd-efgh" + "-ijkl-mnop"),
    ("license_key: {}", "QWRTZ-PLKMN" + "-XCVBD"),
    ('{{"apiKey": "{}"}}', "open" + "sesame"),
    ("login is admin / {}", "hun" + "ter22"),
    ("The credentials for staging are ana / {}.", WORD),
    ("Log in as root:{} first", "hun" + "ter2"),
    ("sign in with ana@example.invalid/{}", WORD),
    ("The password string is {}", WORD),
]
ORDINARY = [
    "Never log tokens or passwords.",
    "The password test is test_login2",
    "The password reset page is step2of3, and the token test is TestRefreshToken2.",
    "The password checker was checkStrength2; see the password test_login2 too",
    "Use password authentication for staging",
    "Use password managers for shared accounts, and use the password grant for the CLI.",
    "Use the password below to log in, with password hashing on.",
    "Sign up with password confirmation, and password strength for admins.",
    "The API key is read-only-user-role scoped, and the token is long-term-auth-only.",
    "Our API key is elsewhere.",
    "API key: whichever the vault has",
    "apiKey: required",
    "client = Client(api_key=api_key, access_token=accessToken, apiKey: apikey)",
    "token = identifier",
    "The secret: consistency.",
    "password = form.password1",
    "password = user1.hashedPassword",
    "The password is db2.txt",
    "token = lexer2.next",
    "The login is OAuth2 / OIDC, and the login branch is feature/login22",
    "The login is in src/auth/login2.ts, see login.py:12345",
    "login: email / password",
    "The password is hashed with bcrypt before it is stored.",
    "The password is argon2id-hashed, and the token is HS256-signed.",
    "The token is valid for 15 minutes; the refresh token is base64url.",
    "Passwords must be at least 12 characters; the password is required.",
    "The API key is in 1Password, and the password is in DB_PASSWORD.",
    "The secret is stored at secret/prod/db2",
    "Send the token as Authorization: Bearer <token>",
    "Use Bearer authentication, not Basic authentication.",
    "Keep answers short: the token budget is 2000",
    "Next: finish the password reset flow (ticket AUTH-1234)",
    "La contraseña es obligatoria y el token es de un solo uso.",
    "La clave es mantener el dominio puro; la clave primaria es user_id2.",
    "Nunca guardes contraseñas ni tokens en el repositorio.",
    "Set DATABASE_URL=postgres://app:${DB_PASSWORD}@db/shop",
    "The format is postgres://user:password@host/db",
    "Connect to postgres://localhost:5432/shop as ana@example.invalid",
    "git clone ssh://git@example.invalid:22/shop.git",
    "API_KEY=your-key-here",
    "CSRF_TOKEN=disabled",
    "The cache key is 3f786850e387550fdab836ed7e6dc881de23001b",
    "The token is base64url-encoded, and the db password is kept, hashed, in the vault.",
    "The password is never-logged-anywhere",
    "All tests pass: 12345 assertions",
    "Use sk-learn-style-estimators-everywhere",
    "SyntaxError: Unexpected token: '}'",
    "invalid token: expired",
    "password: str",
    "$token = $this->createTokenFor($user);",
    "view('confirm', ['token' => $token]);",
    "RESET_PASSWORD: 'resetPassword',",
    "- **API Key Management:** create and revoke",
    "https://x-access-token:${{ secrets.GITHUB_TOKEN }}@example.invalid/$REPOSITORY",
    "The password reset moved to v2.1.0-beta, and the next password task is #1234",
    "password = request.form['password']",
    "token = make_token(user1, sha256)",
    "api_key = settings.api_key_v2",
    "login(user=user, password=password)",
    "'password' => 'required|min:8',",
    'errors = {"password": "Password is too short"}',
    'fields = ["password", "email"]',
    "tests/test_password.py:12345: AssertionError",
    "--- PASS: TestOrder2 (0.00s)",
    "commit 3f786850e387550fdab836ed7e6dc881de23001b fixes the token refresh",
    f'if pem.startswith("{BEGIN}"): load(pem)',
]


@pytest.mark.parametrize(("text", "secret"), SECRETS, ids=range(len(SECRETS)))
def test_a_secret_is_refused_and_masked_and_the_rest_is_kept(text, secret):
    with pytest.raises(HexaCoreError, match="credential") as refusal:
        refuse_credentials("fine", None, text.format(secret))
    assert secret not in str(refusal.value)
    assert mask_secrets(text.format(secret)) == text.format("***")


@pytest.mark.parametrize(
    "text",
    [
        *("my password is {}", "Mi contraseña es {}.", "user: ana\npassword: {}", "use {}7 as the password"),
        *("The staging password is {}, so keep it quiet", "The password is correct-horse-{}"),
        *(
            "Use password {} for staging",
            "Log in as ana with the password {}.",
            "usa la contraseña {} en dev",
        ),
        "The password for the test user is test_{}2",
    ],
)
def test_a_plain_word_given_as_a_password_is_refused(text):
    assert find_credential(text.format("sword" + "fish")) == "a password"


@pytest.mark.parametrize(
    "text",
    ["apiKey: my{}key", "secret=top{}", "client_secret = opensesame", "Our API key is opensesame."],
)
def test_a_plain_word_given_as_a_key_is_refused(text):
    assert find_credential(text.format("sec" + "ret")) == "an API key or token"


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_passes_unchanged(text):
    assert find_credential(text) is None
    assert mask_secrets(text) == text


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n", '\\n" +\n  "', "\nE   "])
def test_a_private_key_is_masked_line_by_line(newline):
    text = newline.join([f"key = {BEGIN}", RANDOM * 2, RANDOM * 2, "q7R8==", END, "next"])
    assert find_credential(text) == "a private key"
    assert mask_secrets(text) == newline.join([f"key = {BEGIN}", "***", "***", "***", END, "next"])


def test_a_private_key_that_was_cut_short_is_masked():
    assert find_credential(f"{BEGIN} b3BlbnNz") == "a private key"
    assert mask_secrets(f"{BEGIN}\n{RANDOM * 2}\nand so on") == f"{BEGIN}\n***\nand so on"


@pytest.mark.parametrize(
    "piece", ["a", "token ", "password='", "://a:", "ey" + "J", "sk-", "key=", BEGIN, "curl ", "login a"]
)
def test_huge_input_is_read_to_its_end(piece):
    """A quadratic pattern would take minutes."""
    assert mask_secrets(piece * (100_000 // len(piece)) + f"\n\n{ISSUED[0]}").endswith("\n***")
