"""Finds where one of Django's settings is set."""

from posixpath import basename, dirname
from typing import TYPE_CHECKING

from codegraph.base.memo import memo, memoized
from codegraph.languages.core import expressions as ex
from codegraph.languages.core import facts, values
from codegraph.languages.core.names import word_set
from codegraph.languages.core.values import Value

if TYPE_CHECKING:
    from codegraph.languages.core.evaluator import Evaluator

SETTING = "setting"  # The `via` of a setting's value.

# A module that sets one of these is a settings module.
_TELLING = ("INSTALLED_APPS", "ROOT_URLCONF")
# Django gives these a value when the project does not.
_WITH_DEFAULT = word_set(
    """ABSOLUTE_URL_OVERRIDES ADMINS ALLOWED_HOSTS APPEND_SLASH AUTHENTICATION_BACKENDS
    AUTH_PASSWORD_VALIDATORS AUTH_USER_MODEL CACHES CACHE_MIDDLEWARE_ALIAS
    CACHE_MIDDLEWARE_KEY_PREFIX CACHE_MIDDLEWARE_SECONDS CSRF_COOKIE_AGE CSRF_COOKIE_DOMAIN
    CSRF_COOKIE_HTTPONLY CSRF_COOKIE_NAME CSRF_COOKIE_PATH CSRF_COOKIE_SAMESITE CSRF_COOKIE_SECURE
    CSRF_FAILURE_VIEW CSRF_HEADER_NAME CSRF_TRUSTED_ORIGINS CSRF_USE_SESSIONS DATABASES
    DATABASE_ROUTERS DATA_UPLOAD_MAX_MEMORY_SIZE DATA_UPLOAD_MAX_NUMBER_FIELDS
    DATA_UPLOAD_MAX_NUMBER_FILES DATETIME_FORMAT DATETIME_INPUT_FORMATS DATE_FORMAT
    DATE_INPUT_FORMATS DEBUG DEBUG_PROPAGATE_EXCEPTIONS DECIMAL_SEPARATOR DEFAULT_AUTO_FIELD
    DEFAULT_CHARSET DEFAULT_EXCEPTION_REPORTER DEFAULT_EXCEPTION_REPORTER_FILTER
    DEFAULT_FILE_STORAGE DEFAULT_FROM_EMAIL DEFAULT_INDEX_TABLESPACE DEFAULT_TABLESPACE
    DISALLOWED_USER_AGENTS EMAIL_BACKEND EMAIL_HOST EMAIL_HOST_PASSWORD EMAIL_HOST_USER EMAIL_PORT
    EMAIL_SSL_CERTFILE EMAIL_SSL_KEYFILE EMAIL_SUBJECT_PREFIX EMAIL_TIMEOUT EMAIL_USE_LOCALTIME
    EMAIL_USE_SSL EMAIL_USE_TLS FILE_UPLOAD_DIRECTORY_PERMISSIONS FILE_UPLOAD_HANDLERS
    FILE_UPLOAD_MAX_MEMORY_SIZE FILE_UPLOAD_PERMISSIONS FILE_UPLOAD_TEMP_DIR FIRST_DAY_OF_WEEK
    FIXTURE_DIRS FORCE_SCRIPT_NAME FORMAT_MODULE_PATH FORMS_URLFIELD_ASSUME_HTTPS FORM_RENDERER
    IGNORABLE_404_URLS INSTALLED_APPS INTERNAL_IPS LANGUAGES LANGUAGES_BIDI LANGUAGE_CODE
    LANGUAGE_COOKIE_AGE LANGUAGE_COOKIE_DOMAIN LANGUAGE_COOKIE_HTTPONLY LANGUAGE_COOKIE_NAME
    LANGUAGE_COOKIE_PATH LANGUAGE_COOKIE_SAMESITE LANGUAGE_COOKIE_SECURE LOCALE_PATHS LOGGING
    LOGGING_CONFIG LOGIN_REDIRECT_URL LOGIN_URL LOGOUT_REDIRECT_URL MANAGERS MEDIA_ROOT MEDIA_URL
    MESSAGE_STORAGE MIDDLEWARE MIGRATION_MODULES MONTH_DAY_FORMAT NUMBER_GROUPING PASSWORD_HASHERS
    PASSWORD_RESET_TIMEOUT PREPEND_WWW SECRET_KEY SECRET_KEY_FALLBACKS SECURE_CONTENT_TYPE_NOSNIFF
    SECURE_CROSS_ORIGIN_OPENER_POLICY SECURE_CSP SECURE_CSP_REPORT_ONLY
    SECURE_HSTS_INCLUDE_SUBDOMAINS SECURE_HSTS_PRELOAD SECURE_HSTS_SECONDS SECURE_PROXY_SSL_HEADER
    SECURE_REDIRECT_EXEMPT SECURE_REFERRER_POLICY SECURE_SSL_HOST SECURE_SSL_REDIRECT SERVER_EMAIL
    SESSION_CACHE_ALIAS SESSION_COOKIE_AGE SESSION_COOKIE_DOMAIN SESSION_COOKIE_HTTPONLY
    SESSION_COOKIE_NAME SESSION_COOKIE_PATH SESSION_COOKIE_SAMESITE SESSION_COOKIE_SECURE
    SESSION_ENGINE SESSION_EXPIRE_AT_BROWSER_CLOSE SESSION_FILE_PATH SESSION_SAVE_EVERY_REQUEST
    SESSION_SERIALIZER SETTINGS_MODULE SHORT_DATETIME_FORMAT SHORT_DATE_FORMAT
    SIGNED_COOKIE_LEGACY_SALT_FALLBACK SIGNING_BACKEND SILENCED_SYSTEM_CHECKS STATICFILES_DIRS
    STATICFILES_FINDERS STATICFILES_STORAGE STATIC_ROOT STATIC_URL STORAGES TASKS TEMPLATES
    TEST_NON_SERIALIZED_APPS TEST_RUNNER THOUSAND_SEPARATOR TIME_FORMAT TIME_INPUT_FORMATS TIME_ZONE
    USE_DEPRECATED_PYTZ USE_I18N USE_L10N USE_THOUSAND_SEPARATOR USE_TZ USE_X_FORWARDED_HOST
    USE_X_FORWARDED_PORT WSGI_APPLICATION X_FRAME_OPTIONS YEAR_MONTH_FORMAT"""
)


class Settings:
    """The settings modules of one snapshot. Which of them runs is decided outside the source."""

    def __init__(self, evaluator: "Evaluator") -> None:
        self._evaluator, self._files = evaluator, evaluator.files
        self._found: dict[str, Value] = memo()

    def find(self, name: str) -> Value | None:
        """Return a setting's definitions, or None if it is Django's own default."""
        if name not in self._found:
            definitions = dict.fromkeys(each for p in self._modules for each in self._in(p, name))
            undeclared = Value(values.UNDECLARED, name=name, exact=False, via=SETTING)
            self._found[name] = values.merge_alternatives(list(definitions)) or undeclared
        found = self._found[name]
        return None if found.kind == values.UNDECLARED and name in _WITH_DEFAULT else found

    def _in(self, path: str, name: str) -> list[Value]:
        """Return what a module sets or imports under a name, or what its classes set."""
        outline = self._files.outline(path)
        if name in outline.definitions:
            found = [Value(values.SYMBOL, path, name)]
        elif name in outline.bindings:
            found = [self._evaluator.evaluate(path, name)]
        elif any(use.expression.startswith("@configurations") for use in outline.imports):
            members = (each for each in outline.definitions if each.endswith(f".{name}"))
            found = [Value(values.SYMBOL, path, each) for each in members]
        else:
            return []
        return [each._replace(exact=False, via=SETTING, others=()) for each in found]

    @memoized
    def _modules(self) -> list[str]:
        """The modules that set a telling name, and those that are joined to them."""
        defining = (
            p for name in _TELLING for p in self._files.mentioning(facts.DEFINES_KEY + name)
        )
        found = [
            path
            for path in dict.fromkeys(defining)
            if path.endswith(".py") and any(self._in(path, name) for name in _TELLING)
        ]
        for path in found:  # The list grows as it is read.
            found += [other for other in dict.fromkeys(self._joined(path)) if other not in found]
        return found

    def _joined(self, path: str) -> list[str]:
        """Return the modules of the same `settings` package, and those that share star imports."""
        resolver, joined = self._evaluator.resolver, self._star_sources(path)
        if basename(dirname(path)) == "settings":
            joined += [
                p for p in self._files.starting_with(f"{dirname(path)}/") if p.endswith(".py")
            ]
        for key in resolver.import_keys(path):
            importers = self._files.mentioning(facts.IMPORTS_KEY + key)
            # The name of a module such as `base` is common, and few files have a star import.
            starring = (p for p in importers if self._files.mentions(p, facts.WHOLE_MODULE))
            joined += [p for p in starring if p.endswith(".py") and path in self._star_sources(p)]
        return joined

    def _star_sources(self, path: str) -> list[str]:
        specifiers = (ex.split_import(each)[0] for each in self._files.outline(path).star_imports)
        modules = (self._evaluator.resolver.module(path, each) for each in specifiers)
        return [module.path for module in modules if module.kind == values.MODULE]
