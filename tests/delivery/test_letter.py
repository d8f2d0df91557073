import email
import email.policy
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pypdf import PdfReader

import evreport as ev
from evreport.delivery import send_review
from evreport.delivery.letter import Letter, compose
from evreport.settings.delivery import EmailSettings, address

ANN = "ann@example.com"


def parts(message):
    return {part.get_content_type(): part for part in message.walk()}


def test_a_whole_message(project, server, real_pdf):
    project.write_rows([1], reverse=True)
    people = {
        "to": ["Müller, Ann <ann@example.com>", "bob@bücher.example"],
        "cc": "ANN@example.com",
        "bcc": "hidden@example.com",
        "alert": "chief@example.com",
        "reply_to": "desk@example.com",
    }
    project.set(title="Prüfbericht März", email=people)
    project.run(1)
    ((envelope, message),) = server.received
    expected = [ANN, "bob@xn--bcher-kva.example", "chief@example.com", "hidden@example.com"]
    assert sorted(map(str.lower, envelope.rcpt_tos)) == expected
    assert envelope.content.isascii()
    assert b"hidden" not in envelope.content.split(b"\r\n\r\n")[0]
    assert (message["Subject"], message["Reply-To"]) == ("RED: Prüfbericht März, 2025-01", "desk@example.com")
    assert message["To"].addresses[0].display_name == "Müller, Ann"
    found = parts(message)
    assert found["application/pdf"].get_filename() == "prufbericht-marz-2025-01.pdf"
    pdf = found["application/pdf"].get_content()
    assert pdf == (project.archive / "2025-01/r1/review.pdf").read_bytes()
    assert "Prüfbericht März" in PdfReader(io.BytesIO(pdf)).pages[0].extract_text()
    assert Image.open(io.BytesIO(found["image/png"].get_content())).width > 500
    assert f'src="cid:{found["image/png"]["Content-ID"][1:-1]}"' in found["text/html"].get_content()
    for kind in ("text/plain", "text/html"):
        assert project.document("2025-01/r1")["findings"][0]["message"] in found[kind].get_content()


def test_alerts_are_not_sent_on_green(project, server):
    project.set(email={"alert": "chief@example.com"})
    assert project.run(1).verdicts == {"2025-01": "green"}
    assert (server.offered, server.to(ANN)[0]["Cc"]) == ([ANN], None)


def test_a_title_stays_text(project, server):
    project.set(title="<script><!--pdf-->\r\nBcc: x@example.com")
    project.run(1)
    (message,) = server.to(ANN)
    assert (message["Subject"], message["Bcc"]) == ("GREEN: <script><!--pdf--> Bcc: x@example.com, 2025-01", None)
    page = parts(message)["text/html"].get_content()
    assert ("<script>" in page, page.count("attached as a PDF")) == (False, 1)


@given(
    st.lists(st.sampled_from(["März", "東京", "a", "=?utf-8?q?x=0Ay?=", "w" * 90, "review,"]), min_size=1, max_size=20)
)
def test_any_subject_arrives_as_written(words):
    settings = EmailSettings.checked({"from": ANN, "to": ANN})
    content = compose(Letter(" ".join(["RED:", *words]), "text"), settings, "<1@example.com>")
    assert email.message_from_bytes(content, policy=email.policy.default)["Subject"] == " ".join(["RED:", *words])


@pytest.mark.parametrize(
    ("written", "mailbox"),
    [
        ("a@straße.de", "a@xn--strae-oqa.de"),
        ("a@BÜCHER.local", "a@xn--bcher-kva.local"),
        ("Name@Localhost", "Name@localhost"),
        *((each, each) for each in ("a@bank.local", "a@mail.test", "a@hr--desk.example.com", "a@10.0.0.1")),
    ],
)
def test_addresses(written, mailbox):
    assert address(written).mailbox == mailbox


@pytest.mark.parametrize("written", ["a@examplecom", "a@bü cher.de", "ä@example.com", f"a@{'x' * 64}.com"])
def test_what_is_no_address(written):
    with pytest.raises(ValueError, match="is not a mail address"):
        address(written)


def test_long_names_and_ids_arrive_whole():
    names = [f"Müller-Lüdenscheidt, Ann {number}" for number in range(40)] + ["Risk, Model " * 8 + "Desk"]
    settings = EmailSettings.checked({"from": ANN, "to": [f"{name} <{ANN}>" for name in names]})
    message_id = f"<{'1' * 24}@{'long.' * 12}example.com>"
    content = compose(Letter("RED", "ü" * 2000, '<img src="cid:chart">', verdict="red"), settings, message_id)
    message = email.message_from_bytes(content, policy=email.policy.default)
    assert [each.display_name for each in message["To"].addresses] == names
    assert f"Message-ID: {message_id}\r\n".encode() in content
    assert f"Content-ID: <chart.{message_id[1:]}\r\n".encode() in content
    assert content.isascii()
    assert max(map(len, content.split(b"\r\n"))) <= 998


def test_a_one_off_from_the_command_line(project, server, cli):
    pdf = project.folder / "out.pdf"
    assert cli("report", project.file, "-o", pdf, "--email")[0] == 0
    assert parts(server.to(ANN)[0])["application/pdf"].get_content() == pdf.read_bytes()
    source = (project.folder / "scores.csv", "--score", "p", "--truth", "y")
    code, out, _ = cli("report", *source, "--email", project.file, "--email", "bob@example.com")
    assert (code, server.offered, project.archive.exists()) == (0, [ANN, "bob@example.com"], False)
    assert "Sent the review to bob@example.com" in out
    assert [cli("report", *source, "--email", *word)[0] for word in ([], ["bob@"], [""])] == [2, 2, 2]


def test_a_one_off_from_python(project, server, monkeypatch):
    monkeypatch.chdir(project.folder)
    review = ev.review("scores.csv", score="p", truth="y")
    assert send_review(review, settings="review.toml") == {ANN: "sent"}
    assert send_review(review, to=ANN) == {ANN: "outbox"}
    server.replies = {ANN: ["550 Gone"], "DATA": ["552 Too big"]}
    with pytest.raises(ev.OutsideError, match="550 Gone"):
        send_review(review, settings="review.toml")
    send_review(review, settings="review.toml")
    (kept,) = project.folder.glob("outbox/*.pdf")
    assert str(kept) in server.to(ANN)[1].get_body(["plain"]).get_content()
