"""What the site and the API say before a reply is removed, and afterwards."""

from django.urls import reverse


def test_a_reply_is_counted_beforehand_and_marked_afterwards(ada, model_server):
    ada.session("I parked on level 3 by the lift")
    session = ada("POST", "/sessions", {})["id"]
    model_server.reply = "On level 3 [1]."
    answer = ada("POST", "/chat", {"message": "Where is my car parked?", "session": session})
    (source,) = answer["sources"]
    assert source in answer["recalled"]

    offer = ada("POST", "/memory/forget", {"query": "lift"})
    assert (offer["forgotten"], offer["dependents"]) == ([], {"reply": 1})
    assert "This will also go: 1 reply." in ada.sees(reverse("dependents"), id=source["id"])

    ada("POST", "/memory/forget", {"id": source["id"]})
    messages = ada("GET", f"/sessions/{session}/messages")["messages"]
    assert [(m["content"], m["removed"]) for m in messages] == [
        ("Where is my car parked?", False),
        ("", True),
    ]
    page = ada.sees(f"/sessions/{session}/")
    assert "This reply was removed" in page
    assert "level 3" not in page
