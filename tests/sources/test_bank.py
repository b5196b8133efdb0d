import pytest

from brain_daemon.core.bank_statement import transactions
from brain_daemon.core.errors import UnreadableError

BOTH = [("2026-04-20", "-1234.50", "Rent"), ("2026-04-21", "80.00", "Acme")]
LAYOUTS = {
    "title rows and a footer": """Account,1234\nPeriod,01/04/2026 - 30/04/2026\n
Date,Description,Amount,Balance\n04/01/2026,Opening balance,"2,000.00",
04/20/2026,Rent,"-1,234.50",765.50\n,,,\n04/21/2026,Acme,80,845.50\nTotal,,"-1,154.50",""",
    "semicolons and decimal commas": """sep=;
Buchungstag;Valuta;Verwendungszweck;Mandatsreferenz;Lastschrift Ursprungsbetrag;Betrag;Info
20.04.26;21.04.26;Rent;M1;9,00;-1.234,50;Umsatz gebucht\n21.04.26;21.04.26;Acme;;;+80,00;
22.04.26;22.04.26;Soon;;;-5,00;Umsatz vorgemerkt""",
    "debit and credit columns": """Date\tDetails\tDebit card number\tPaid out\tPaid in
20 Apr 2026\tRent\t4321\t£1,234.50\t\n21-Apr-26\tAcme\t4321\t-\t£80.00""",
    "minus signs": "Date;Libellé;Débit;Crédit\n20/04/2026;Rent;-1 234,50;\n21/04/2026;Acme;;80,00",
    "CR and DR after the amount": """Txn Date,Narration,Amount
20APR26,Rent,"1,234.50Dr"\n21APR26,Acme,80.00 CR""",
    "CR and DR in a column": """Date,Particulars,Amount,Dr / Cr
20/04/2026,Rent,1234.50,DR\n21/04/2026,Acme,80.00,CR""",
    "an unnamed column of S and H": """Buchungstag;Empfänger;Umsatz;
20.04.2026;Rent;1.234,50;S\n21.04.2026;Acme;80,00;H""",
    "Af and Bij": """"Datum","Naam / Omschrijving","Af Bij","Bedrag (EUR)"
"20260420","Rent","Af","1234,50"\n"20260421","Acme","Bij","80,00\"""",
    "brackets": 'Date,Payee,Amount\n"Apr 20, 2026",Rent,"($1,234.50)"\n"Apr 21, 2026",Acme,$80.00,',
    "a trailing minus": "Datum;Text;Betrag\n20.04.2026;Rent;1'234.50-\n21.04.2026;Acme;80.00",
    "payments that fell through": """Type,Started Date,Description,Amount,Fee,State
CARD,2026-04-20 10:00:00,Rent,-1234.5,0,COMPLETED\nCARD,2026-04-20 11:00:00,No,-3,0,REVERTED
TOPUP,2026-04-21 10:00:00,Acme,80,0,COMPLETED""",
    "no header": '"04/20/2026","-1234.50","*","101","Rent"\n"04/21/2026","80.00","*","","Acme"',
    "no header, and a balance": "20/04/2026,-1234.50,Rent,765.50\n21/04/2026,+80.00,Acme,845.50",
    "no header, and two columns": "04/20/2026,Rent,1234.50,,765.50\n04/21/2026,Acme,,80.00,845.50",
}


def read(text, **options):
    faults = []
    found = transactions(text, options, faults)
    return [(str(t.day), f"{t.amount:.2f}", t.description) for t in found], faults


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_banks_layout_gives_the_same_transactions(layout):
    assert read(LAYOUTS[layout]) == (BOTH, [])


@pytest.mark.parametrize(
    ("text", "question", "answer", "expected"),
    [
        ("Date,Name,Amount\n03/04/2026,A,-1.00", "day first", {"date_order": "mdy"}, "-1.00"),
        ("Date;Name;Amount\n2026-03-04;A;-1.234", "1.234", {"decimal_mark": ","}, "-1234.00"),
        ("2026-03-04,A,5.00,", "columns", {"columns": "date,description,out,in"}, "-5.00"),
        (
            "Day,Bet,Won\n2026-03-04,A,-5.00",
            "columns",
            {"columns": "date,description,amount"},
            "-5.00",
        ),
    ],
)
def test_what_could_be_read_two_ways_is_asked_about(text, question, answer, expected):
    with pytest.raises(UnreadableError, match=question):
        read(text)
    assert read(text, **answer) == ([("2026-03-04", expected, "A")], [])


def test_a_cards_charges_and_a_reversal_have_the_right_sign():
    card = "Date,Description,Amount\n2026-04-20,Rent,1234.50\n2026-04-21,Acme,-80.00"
    assert read(card, spending="positive") == (BOTH, [])
    assert read(card.replace("Amount", "Debit")) == (BOTH, [])


def test_a_row_that_cannot_be_read_is_named_and_stops_no_other():
    rows = ["2026-04-19,A,1.2E+3", "2026-04-19,B,12,50", "someday,C,1.00", "2026-04-21,Acme,80.00"]
    rows += ["2026-04-22,D,", "2026-04-22,Closing balance,"]
    assert read("\n".join(["Date,Description,Amount", *rows])) == (
        BOTH[1:],
        [
            "line 2: 1.2E+3 is no amount",
            "line 3 has more cells than there are columns",
            "line 4: someday is no date",
            "line 6: an empty cell is no amount",
        ],
    )


async def test_overlapping_statements_in_any_encoding_add_each_payment_once(sources):
    head, coffee = "Datum;Empfänger;Betrag (€)\r\n", "20.04.2026;Café Müller;-3,50\r\n"
    sources.write("a.csv", (head + 2 * coffee).encode("cp1252"))
    sources.write("b.CSV", f"{head}{2 * coffee}21.04.2026;Acme;1.500,00".encode("utf-16"))
    await sources.add("bank", "bank", sources.root)
    row = await sources.run("bank")
    assert (row["added"], row["faults"]) == (3, [])
    assert await sources.own() == [
        *["Paid 3.50 EUR: Café Müller"] * 2,
        "Received 1,500.00 EUR: Acme",
    ]
    last = (await sources.payloads())[-1]
    assert (last["date"], last["amount"], last["currency"]) == ("2026-04-21", "1500.00", "EUR")
