"""A course's page as a SCORM 1.2 package, which a learning system imports."""

import io
import re
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from willviz.core.errors import Refusal
from willviz.core.language import tr
from willviz.exports.course.page import CoursePage

_MANIFEST, _PAGE = "imsmanifest.xml", "index.html"
_NAMESPACES = {
    "xmlns": "http://www.imsproject.org/xsd/imscp_rootv1p1p2",
    "xmlns:adlcp": "http://www.adlnet.org/xsd/adlcp_rootv1p2",
}
_NOT_XML = re.compile(r"[\x00-\x1f\ufffe\uffff]")
_LONGEST_TITLE = 200  # characters, by the manifest's schema
_SUSPEND_DATA = 4096  # characters, which is all that SCORM 1.2 keeps of a student's work


def room_for(lessons: int, questions: int) -> int:
    """The most that resources/web/scorm.js writes there, once every text has given way."""
    return 50 + 45 * lessons + 11 * questions


def require_room(page: CoursePage) -> None:
    """Refuses a course whose progress and guesses a learning system might not be able to keep."""
    lessons, questions = len(page.chapters), sum(len(each.questions) for each in page.chapters)
    if room_for(lessons, questions) > _SUSPEND_DATA:
        raise Refusal(
            tr(
                "SCORM 1.2 keeps {characters:,} characters of a student's work, which is too few"
                " for {lessons} lessons with {questions} questions. Make two packages.",
                characters=_SUSPEND_DATA,
                lessons=lessons,
                questions=questions,
            )
        )


def is_package(path: Path) -> bool:
    """Whether the file is one that `package` made, and so can be made again."""
    with suppress(OSError, BadZipFile), ZipFile(path) as archive:
        return archive.namelist() == [_MANIFEST, _PAGE]
    return False


def package(page: CoursePage, html: bytes) -> bytes:
    with ZipFile(packed := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.writestr(_MANIFEST, _manifest(page))
        archive.writestr(_PAGE, html)
    return packed.getvalue()


def _manifest(page: CoursePage) -> bytes:
    add, title = ElementTree.SubElement, _NOT_XML.sub(" ", page.title)[:_LONGEST_TITLE]
    root = ElementTree.Element("manifest", _NAMESPACES, identifier=f"willviz-{page.key}")
    metadata = add(root, "metadata")
    add(metadata, "schema").text = "ADL SCORM"
    add(metadata, "schemaversion").text = "1.2"
    organizations = add(root, "organizations", default="course")
    organization = add(organizations, "organization", identifier="course")
    add(organization, "title").text = title
    add(add(organization, "item", identifier="lessons", identifierref="page"), "title").text = title
    kind = {"type": "webcontent", "adlcp:scormtype": "sco"}
    resource = add(add(root, "resources"), "resource", kind, identifier="page", href=_PAGE)
    add(resource, "file", href=_PAGE)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "UTF-8", xml_declaration=True))
