from preservation.mets.markup import safe


def test_only_plain_text_goes_into_xml_unchanged():
    assert [char for char in map(chr, range(32, 127)) if safe(char) != char] == list("\"&'<>")
    assert safe("a\x08é") == "aé"
