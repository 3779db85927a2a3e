"""Django's settings. Everything has a default, so that a first run needs nothing."""

from bot.core import options
from config import address, database, home, logs

HOME = home.prepare()
SECRET_KEY = home.load_secret_key(HOME)
DEBUG = False
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
LOGGING = logs.build_config()

if _public := address.parse_public_url():
    _host, _origin = _public
    ALLOWED_HOSTS.append(_host)
    CSRF_TRUSTED_ORIGINS = [_origin]
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _origin.startswith("https:")

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "django_q",
    "ninja",
    "bot",
    "webadmin",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "webadmin.middleware.ResponseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]

ROOT_URLCONF = "config.urls"
AUTH_USER_MODEL = "bot.Person"
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 10},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
# Cookies ignore the port, so Django's usual names would clash with other sites on this machine.
SESSION_COOKIE_NAME = "rosemary_session"
CSRF_COOKIE_NAME = "rosemary_csrf"
CSRF_FAILURE_VIEW = "webadmin.failures.handle_csrf_failure"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 2**20
# Or Django would put a large body in /tmp, which may not be on the encrypted disk.
FILE_UPLOAD_MAX_MEMORY_SIZE = DATA_UPLOAD_MAX_MEMORY_SIZE
STATIC_URL = "/static/"
SERVESTATIC_USE_FINDERS = True

TEMPLATES = [
    {
        "BACKEND": "webadmin.templating.Templates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["webadmin.templatetags.site", "django.templatetags.static"],
        },
    }
]

# By name, as the SDKs take seconds to import and the audience rule lies below the adapters.
PLATFORM_DIRECTORIES = {
    "discord": "bot.platforms.discord.directory.connect",
    "slack": "bot.platforms.slack.directory.connect",
}
PLATFORM_HISTORIES = {
    "discord": "bot.platforms.discord.history.connect",
    "slack": "bot.platforms.slack.history.connect",
}

DATABASES = {"default": database.configure(HOME)}

Q_CLUSTER = {
    "name": "memory",
    "orm": "default",
    "broker_class": "bot.jobs.broker.Broker",
    "poll": 1,
    "guard_cycle": 5,  # Seconds between looks for a worker that has died.
    "workers": options.get().workers,
    # The retry clock starts at prefetch, so a longer queue or a shorter retry runs jobs twice.
    "queue_limit": 1,
    # django-q adds 3, counts down by `guard_cycle`, and ends a stuck worker only at exactly 0.
    "timeout": 297,
    "retry": 1000,
    "max_attempts": 3,
    "catch_up": False,
    "log_level": LOGGING["root"]["level"],
}
