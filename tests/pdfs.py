"""Writes small PDFs by hand, so that the tests need no second PDF library."""

_LOCKED = (
    f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >>"
    f" /ID [<{'01' * 16}> <{'01' * 16}>]"
)
_PICTURE = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q"


def pdf(*pages, locked=False):
    """A page is its lines of Windows-1252 text, or None for one that is only a picture."""
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 612 792] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    for page in pages:
        lines = " ".join(f"<{line.encode('cp1252').hex()}> '" for line in (page or "").split("\n"))
        drawn = _PICTURE if page is None else f"BT /F 10 Tf 12 TL 40 760 Td {lines} ET"
        fonts = "/Resources << /Font << /F 3 0 R >> >>"
        objects.append(f"<< /Type /Page /Parent 2 0 R {fonts} /Contents {len(objects) + 2} 0 R >>")
        objects.append(f"<< /Length {len(drawn)} >>\nstream\n{drawn}\nendstream")
    text, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    trailer = f"<< /Size {size} /Root 1 0 R {_LOCKED if locked else ''} >>"
    return (
        f"{text}xref\n0 {size}\n{table}trailer\n{trailer}\nstartxref\n{len(text)}\n%%EOF\n".encode()
    )
