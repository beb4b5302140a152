import openpyxl
import pytest


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes as a file, and return its path."""

    def save(content, name="t.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def workbook(tmp_path):
    """Save rows as a workbook, after ``edit(sheet)``, and return its path."""

    def save(rows, edit=lambda sheet: None, **other_sheets):
        book = openpyxl.Workbook()
        for title, sheet_rows in {"Sheet": rows, **other_sheets}.items():
            sheet = book[title] if title in book else book.create_sheet(title)
            for row in sheet_rows:
                sheet.append(row)
        edit(book["Sheet"])
        book.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    return save
