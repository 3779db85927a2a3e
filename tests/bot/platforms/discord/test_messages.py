"""Which messages the bot answers, and how its answers appear."""

from tests.support.harness import wait_until
from tests.support.standins.discord.servers import HISTORY, SEND


def test_it_answers_its_mention_its_role_and_replies_to_it(model, guild, general, ada):
    question = ada.mention(general, "hello")
    answer = general.wait_for("OK.")
    assert answer.reply_to is question
    model.reply = "By role."
    ada.say(general, f"{guild.bot_role.tag} still there?")
    general.wait_for("By role.")
    model.reply = "By reply."
    ada.say(general, "and now?", reply_to=answer)
    general.wait_for("By reply.")


def test_it_neither_answers_nor_stores_bystanders_bots_webhooks_and_system_messages(
    ask, running, model, discord, guild, general, ada
):
    asked, call = len(model.requests), f"{discord.bot.tag} gibbon"
    ada.say(general, "gibbon")
    ada.say(general, f"@everyone {guild.role('staff').tag} gibbon")
    ada.say(general, call, webhook_id="1")
    ada.say(general, call, type=6)
    guild.join(discord.user("Other", bot=True)).say(general, call)
    ask(ada, general, "anything new?")
    assert "gibbon" not in running.server.rosemary.stored()
    assert len(model.requests) == asked + 1


def test_a_message_delivered_twice_is_answered_once_and_answers_keep_their_order(ask, general, ada):
    thread = general.thread("uncached")
    thread.archive()
    questions = [ada.mention(thread, f"question {number}").deliver() for number in range(3)]
    ask(ada, thread, "last")
    answers = [reply for reply in thread.replies if reply.content.startswith(("OK", "Answer"))]
    assert [answer.reply_to for answer in answers[:-1]] == questions


def test_mentions_reach_the_model_as_names(ask, guild, general, ada, bob):
    staff, hidden = guild.role("staff"), guild.channel("layoffs").make_private()
    text = f"{bob.tag} of {staff.tag} is in {general.tag} <:wave:12> at <t:86400:R>, {hidden.tag}"
    prompt = ask(ada, general, text)
    assert "@Bob of @staff is in #general :wave: at 1970-01-02 00:00 UTC" in prompt
    assert "layoffs" not in prompt


def test_an_answer_shows_typing_and_then_grows_in_one_message(model, general, ada):
    model.reply = "First words, and then the rest."
    stall = model.stall(after=2)
    ada.mention(general, "go on")
    draft = general.wait_for("First")
    assert "rest" not in draft.content
    stall.release()
    assert general.wait_for("the rest.") is draft
    assert not draft.previews_links

    stall, typed = model.stall(), general.typing
    ada.mention(general, "think first")
    wait_until(lambda: general.typing > typed)
    stall.release()


def test_an_answer_whose_draft_was_deleted_is_posted_again(model, general, ada):
    model.reply = "First words, and then the rest."
    stall = model.stall(after=2)
    ada.mention(general, "go on")
    general.wait_for("First").delete()
    stall.release()
    general.wait_for("First words, and then the rest.")


def test_a_long_answer_is_split_with_its_code_fences_intact(model, general, ada):
    lines = [f"print({number}, '{'😀' * 20}')" for number in range(150)]
    model.reply = "\n".join(["```py", *lines, "```", "The end."])
    ada.mention(general, "write a long program")
    general.wait_for("The end.")
    pages = [reply.content for reply in general.replies if "print" in reply.content]
    assert len(pages) > 2
    assert all(page.startswith("```py\n") and page.count("```") == 2 for page in pages)
    assert [line for page in pages for line in page.splitlines() if "print" in line] == lines


def test_nothing_that_the_bot_writes_pings_or_previews(model, guild, general, ada, bob):
    loud = f"@everyone @here {bob.tag} {guild.role('staff').tag} https://example.com"
    model.reply = f"{loud} and {loud} done"
    stall = model.stall(after=5)
    ada.mention(general, "shout")
    general.wait_for("here")
    stall.release()
    general.wait_for("done")
    ada.command(general, "remember", f"shout {loud}").wait_for()
    search = ada.command(general, "search", "shout")
    search.wait_for("everyone")
    for message in general.replies + search.replies:
        assert (message.pinged, message.previews_links) == ([], False)


def test_a_rate_limit_or_an_outage_delays_the_answer_and_does_not_lose_it(discord, ada):
    for status in (429, 503):
        discord.fail(f"POST /channels/{ada.dms.id}/messages", status)
    ada.dm("memory help")
    ada.dms.wait_for("search")
    assert [e.status for e in discord.requests(f"POST /channels/{ada.dms.id}/m")][:2] == [429, 503]


def test_without_history_it_answers_plainly_and_without_send_it_explains_by_dm(
    model, discord, guild, general, ada
):
    ada.mention(general.overwrite(discord.bot, deny=HISTORY), "hello")
    assert general.wait_for("OK.").reply_to is None
    muted = guild.channel("muted").overwrite(discord.bot, deny=SEND)
    ada.mention(muted, "hello")
    ada.dms.wait_for(f"I can't post in {muted.tag}")
