"""Rate limits, shared by every process."""

import hashlib
import math
import time
from enum import StrEnum

from bot.core import options, redis, sql
from bot.errors import ErrorCode, Refused
from bot.models import Identity, RateLimit

MINUTE = 60
SIGN_INS = 10
DAY = 24 * 3600


class RequestKind(StrEnum):
    CHAT = "chat"  # It may cost a model call.
    COMMAND = "command"
    REQUEST = "request"


# Searching as you type makes many requests, and none of them costs a model call.
SHARES = {RequestKind.CHAT: 1, RequestKind.COMMAND: 3, RequestKind.REQUEST: 30}


def charge(identity: Identity, kind: RequestKind) -> None:
    """Count one request, or raise `Refused` with the time to wait."""
    spend(f"{kind}:{identity.person_id}", options.get().rate_limit * SHARES[kind])


def charge_sign_in(*about: str) -> None:
    """Count a guess against an address or a user name. No setting lifts this limit."""
    try:
        for each in about:
            spend(f"sign-in:{hashlib.sha256(each.encode()).hexdigest()}", SIGN_INS)
    except Refused as refusal:
        message = f"That is too many tries. Try again in {refusal.retry_after} s."
        raise Refused(refusal.code, message, refusal.retry_after) from None


def spend(key: str, limit: int) -> None:
    """Allow `limit` requests at once, and then that many a minute. 0 allows any number."""
    if not limit:
        return
    if wait := _try_to_spend(key, limit, MINUTE):
        message = f"That is too many at once, so it was not saved. Try again in {wait} s."
        raise Refused(ErrorCode.RATE_LIMITED, message, wait)


def spend_daily(key: str, limit: int, what: str) -> None:
    """Allow `limit` at once, and then that many a day."""
    if wait := _try_to_spend(key, limit, DAY):
        hours = math.ceil(wait / 3600)
        message = (
            f"You can set {limit} {what} in a day, so this is not set. Try again in {hours} h."
        )
        raise Refused(ErrorCode.RATE_LIMITED, message, wait)


def _try_to_spend(key: str, limit: int, period: int) -> int:
    """Count one request and return 0, or else return the seconds to wait."""
    cost, most = period / limit, period + 0.001
    owed = redis.run_script(_OWE, f"limit:{key}", cost, most)
    if owed is None:
        owed = _owe(key, cost, most)
    return math.ceil(owed - period) if owed > most else 0


def _owe(key: str, cost: float, most: float) -> float:
    """Return the seconds owed with this request, and count it unless they are too many."""
    now = time.time()
    while True:
        if not (found := sql.fetch("SELECT paid_at FROM bot_allowance WHERE key = %s", key)):
            sql.insert(RateLimit(key=key))
            continue
        paid_at = found[0][0]
        owed = max(paid_at - now, 0) + cost
        statement = "UPDATE bot_allowance SET paid_at = %s WHERE key = %s AND paid_at = %s"
        if owed > most or sql.run(statement, now + owed, key, paid_at):
            return owed


# The same in Redis, where the key's time to live is what is owed.
_OWE = """
local owed = math.max(redis.call('PTTL', KEYS[1]), 0) / 1000 + ARGV[1]
if owed <= tonumber(ARGV[2]) then
    redis.call('SET', KEYS[1], '', 'PX', math.max(math.floor(owed * 1000), 1))
end
return tostring(owed)
"""
