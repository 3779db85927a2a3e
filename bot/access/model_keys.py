"""A person's own key for the model, which pays for their turns in place of the operator's."""

from collections.abc import Collection
from dataclasses import replace

from bot.access import encryption, people
from bot.core import options, pools, services, sql
from bot.errors import ErrorCode, Refused
from bot.models import Identity, ModelKey
from memory.model import Model, ModelError, ModelSettings
from memory.model.errors import ErrorKind
from memory.model.metered import MeteredModel

MAX_CHARS = 500
# The usual sentences ask the operator to act, who can do nothing about someone's own key.
OWN_ERRORS = {
    ErrorKind.AUTH: "Your key was refused by the model service.",
    ErrorKind.QUOTA: "Your key's account is out of credit or quota.",
    ErrorKind.NOT_FOUND: "The service has no model of that name for your key.",
}


def get_service() -> ModelSettings:
    """Return where keys are sent. People can't give an address, as the server would call it."""
    return ModelSettings.read(options.get_text) or ModelSettings("")


def get_settings(speakers: Collection[str]) -> ModelSettings | None:
    """Return None if they have no key, or gave it for a service that is no longer in use."""
    found = sql.fetch(
        "SELECT sealed FROM bot_modelkey JOIN bot_identity ON id = identity_id "
        f"WHERE id IN {sql.mark(speakers)} ORDER BY created",
        *speakers,
    )
    own = encryption.decrypt(found[0][0]) if found else {}
    if not own or own["address"] != (shared := get_service()).base_url:
        return None
    name = own["model"] or shared.name
    return replace(shared, name=name, api_key=own["key"]) if name else None


def get_model(own: ModelSettings) -> Model | None:
    """Return the model that a person's key pays for. Its errors say that the key is theirs."""

    def explain(error: ModelError | None) -> None:
        if error and error.kind in OWN_ERRORS:
            advice = "Change or remove the key on the site's Account page."
            raise ModelError(error.kind, f"{OWN_ERRORS[error.kind]} {advice}") from None

    model = services.get_model(own)
    return MeteredModel(model, explain, wait=pools.step_aside) if model else None


def save(identity: Identity, key: str, model: str) -> None:
    """Keep the key only if the model answers with it."""
    if not all(len(v) <= MAX_CHARS and v.isascii() and v.isprintable() for v in (key, model)):
        raise Refused(ErrorCode.INVALID, "That holds a character that no key or model's name has.")
    try:
        shared = get_service()
        if not (key and (model or shared.name)):
            raise Refused(ErrorCode.INVALID, "Give your key, and the model's name.")
        Model(replace(shared, name=model or shared.name, api_key=key, retries=0)).check()
    except ModelError as error:
        cause = OWN_ERRORS.get(error.kind, error)
        raise Refused(ErrorCode.INVALID, f"{cause} The key was not saved.") from None
    delete(identity)
    sealed = encryption.encrypt({"key": key, "model": model, "address": shared.base_url})
    ModelKey.objects.update_or_create({"sealed": sealed}, identity=identity)


def has_key(identity: Identity) -> bool:
    return ModelKey.objects.filter(identity__in=people.list_linked(identity)).exists()


def delete(identity: Identity) -> None:
    ModelKey.objects.filter(identity__in=people.list_linked(identity)).delete()
