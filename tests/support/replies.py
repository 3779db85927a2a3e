from asgiref.sync import async_to_sync


def body_of(response):
    async def gather():
        return b"".join([chunk async for chunk in response])

    return async_to_sync(gather)() if response.streaming else response.content
