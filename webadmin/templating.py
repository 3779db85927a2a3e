"""Django's templates, for stored text that may hold half of an emoji, which UTF-8 can't carry."""

from typing import Any

from django.http import HttpRequest
from django.template.backends import django
from django.utils.safestring import SafeString

from memory.model.request import repair_surrogates


class Template(django.Template):
    def render(self, context: Any = None, request: HttpRequest | None = None) -> SafeString:
        return SafeString(repair_surrogates(super().render(context, request)))


class Templates(django.DjangoTemplates):
    def get_template(self, template_name: str) -> Template:
        return Template(super().get_template(template_name).template, self)
