import itertools

import numpy as np
import pytest
from onnx import helper

from onnx_import.errors import UnsupportedError
from tests.harness import Case, assert_matches, check, each, parse, source_of

TEXTS = ["  a  b c ", "", "a,b,,", "one, two\tthree", " "]
NGRAMS = "min_gram_length=1, max_gram_length=2, ngram_counts=[0, 2]"


def on_text(name, node, outputs="y", **fields):
    text = f"(string[N] x) => ({outputs}) {{ {outputs} = {node} }}"
    return Case(name, text, **{"inputs": [{"x": TEXTS}], **fields})


def tokenizer(name, attributes):
    node = f'com.microsoft.Tokenizer<pad_value="#", {attributes}>(x)'
    return on_text(name, node, inputs=[{"x": TEXTS}, {"x": [""]}])


@each(
    on_text("concat", "StringConcat(x, x)"),
    on_text("split", "StringSplit(x)", "y, n"),
    on_text("match", 'RegexFullMatch<pattern="[[:alpha:],]+">(x)'),
    on_text(
        "normalize",
        'StringNormalizer<case_change_action="UPPER", stopwords=["The"]>(x)',
        inputs=[{"x": ["the", "Straße"]}],
        expected=[np.array(["STRAßE"], object)],
    ),
    on_text(
        "tf_idf",
        f"""TfIdfVectorizer<{NGRAMS}, mode="TFIDF", max_skip_count=1,
            pool_strings=["a", "b", "a", "b"], ngram_indexes=[2, 0, 1],
            weights=[0.5, 2.0, 3.0]>(x)""",
        inputs=[{"x": [*"aabcbb"]}, {"x": []}],
    ),
    tokenizer("tokenize", 'mark=1, mincharnum=2, tokenexp="[a-z]+"'),
    tokenizer("longest_token", 'mark=0, mincharnum=1, tokenexp="t|t[a-z]+|,"'),
)
def test_strings(case, snapshot):
    check(case, snapshot)


@each(
    *(
        on_text(
            f"split{n}{d}", f'StringSplit<maxsplit={n}, delimiter="{d}">(x)', "y, n"
        )
        for n in (0, 1, 5)
        for d in ("", ",")
    ),
    Case(
        "concat_scalars",
        "(string x) => (y) { y = StringConcat(x, x) }",
        inputs={"x": "a"},
    ),
    Case(
        "idf_of_numbers",
        f"""(int32[2,4] x) => (y) {{ y = TfIdfVectorizer<{NGRAMS}, mode="IDF",
            max_skip_count=0, pool_int64s=[1, 2, 2, 2], ngram_indexes=[0, 1, 2]>(x) }}""",
        inputs={"x": [[2, 2, 2, 1], [1, 3, 2, 1]]},
    ),
    tokenizer("separators", 'mark=0, mincharnum=1, separators=[" ", ",+"]'),
    tokenizer("characters", 'mark=1, mincharnum=1, separators=[""]'),
)
def test_results(case):
    check(case)


def matcher(pattern):
    model = parse("(string[N] x) => (y) { y = RegexFullMatch(x) }")
    model.graph.node[0].attribute.append(helper.make_attribute("pattern", pattern))
    return model


@pytest.mark.parametrize(
    "pattern",
    r"""\w+ \d\D? \s\S? [^\W\d]+ [[:^alpha:]\s]+ a$\n? (?m)a$\n? (?i)é.? (?s:.)a? a{,2}
    a\b.? \B \Qa.\E? \x{e9}|\141+\z []a-]+ [[a]+ (?P<n>a)(.)?? [a&&.]+""".split(),
)
def test_patterns_mean_what_re2_says(pattern):
    pairs = itertools.product(["", *"aAéÉ1٣ \n\v.[]-&"], repeat=2)
    texts = np.array([*map("".join, pairs), "a{,2}"], object)
    assert_matches(matcher(pattern), [{"x": texts}])


@pytest.mark.parametrize("pattern", [r"\pL", r"(a)\1", "(?=a)a", "a*+", "a(?i)b", "[a"])
def test_other_patterns_are_refused(pattern):
    with pytest.raises(UnsupportedError, match="pattern"):
        source_of(matcher(pattern))


@pytest.mark.parametrize("min_length", [1, 3])
@pytest.mark.parametrize("role", ["tokenexp", "separators"])
@pytest.mark.parametrize(
    "pattern",
    r"""[ab]+|[0-9]+ a|ab|abb a?(ab)?b?1 a+? (?i)A|a1+ a\b|a.|ab$ ^a|b1? ..1* (a|ab)(1|b1b)
    [ab]+(-[ab]+)* a\B""".split(),
)
def test_tokens_are_the_longest_matches(pattern, role, min_length):
    model = tokenizer("", f"mark=0, mincharnum={min_length}").proto()
    setting = pattern if role == "tokenexp" else [pattern]
    model.graph.node[0].attribute.append(helper.make_attribute(role, setting))
    texts = [*map("".join, itertools.product("ab1-", repeat=5)), "é ab\nab"]
    assert_matches(model, [{"x": np.array(texts, object)}])


def test_a_token_pattern_may_match_nothing():
    check(tokenizer("", 'mark=0, mincharnum=1, tokenexp="[a-z]*"'))
