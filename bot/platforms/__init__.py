"""The chat platforms. Their SDKs take seconds to import, so each loads on first use.

A platform is a package here with three modules:

- `client.run()`, a coroutine that serves until it is cancelled, or raises `SetupError`
- `directory.connect()`, which returns a `Directory` that works in any process
- `setup.check()`, which returns the `Finding`s for `rosemary doctor`

The terminal needs no account, and is the one module `terminal`.
"""
