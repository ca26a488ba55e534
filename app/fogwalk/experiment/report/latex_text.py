"""Any text, written so that LaTeX prints it as it is, with no package and in any engine."""

import re
import unicodedata

# pdfLaTeX has no glyph for most scripts. It then prints the character's code.
ANY_CHARACTER = r"\providecommand{\fogwalkchar}[2]{\ifdefined\Uchar#1\else[U+#2]\fi}"

_TEXT = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # after \\ or a rule, these would be its options
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "\xa0": "~",
    **dict(zip("–—‘’“”", ["--", "---", "`", "'", "``", "''"], strict=True)),
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),
    "−": "$-$",
    "′": "$'$",
}
_COMMANDS = "ß ss æ ae Æ AE œ oe Œ OE ø o Ø O ł l Ł L ı i § S ° textdegree £ pounds … dots"
_MATHS = (
    "± pm × times · cdot ÷ div ≤ leq ≥ geq ≠ neq ≈ approx ∞ infty → rightarrow ← leftarrow "
    "↔ leftrightarrow ↑ uparrow ↓ downarrow ⇒ Rightarrow ∈ in ∑ sum √ surd ∂ partial ∇ nabla "
    "α alpha β beta γ gamma δ delta ε varepsilon ϵ epsilon ζ zeta η eta θ theta ι iota κ kappa "
    "λ lambda μ mu µ mu ν nu ξ xi π pi ρ rho σ sigma ς varsigma τ tau υ upsilon φ varphi ϕ phi "
    "χ chi ψ psi ω omega Γ Gamma Δ Delta Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma Υ Upsilon Φ Phi "
    "Ψ Psi Ω Omega"
)
_TEXT |= {sign: f"\\{name}{{}}" for sign, name in re.findall(r"(\S) (\w+)", _COMMANDS)}
_TEXT |= {sign: f"$\\{name}$" for sign, name in re.findall(r"(\S) (\w+)", _MATHS)}
_MARKS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327"
_ACCENTS = dict(zip(_MARKS, "`'^~=u.\"rHvdc", strict=True))
_SCRIPTS = {"<super>": "textsuperscript", "<sub>": "textsubscript"}


def escaped(text: str) -> str:
    text = re.sub(r"[^\S\xa0]+", " ", unicodedata.normalize("NFC", text))
    written = "".join(map(_character, text))
    written = re.sub(r"(?<=-)(?=-)", "{}", written) if "--" in text else written
    for command in _SCRIPTS.values():  # one raised 12, not a raised 1 and a raised 2
        run = re.compile(rf"(\\{command}{{[^{{}}]*)}}\\{command}{{")
        while run.search(written):
            written = run.sub(r"\1", written)
    return written


def _character(sign: str) -> str:
    if sign in _TEXT:
        return _TEXT[sign]
    if unicodedata.category(sign).startswith("C"):
        return ""
    if sign.isascii():
        return sign
    base, *marks = list(unicodedata.normalize("NFD", sign))
    if base.isascii() and marks and all(mark in _ACCENTS for mark in marks):
        for mark in marks:
            base = f"\\{_ACCENTS[mark]}{{{base}}}"
        return base
    form, plain = (
        unicodedata.decomposition(sign).partition(" ")[0],
        unicodedata.normalize("NFKC", sign),
    )
    if form in _SCRIPTS:
        return f"\\{_SCRIPTS[form]}{{{escaped(plain)}}}"
    if form in ("<wide>", "<compat>") and plain.isascii():
        return escaped(plain)
    return f"\\fogwalkchar{{{sign}}}{{{ord(sign):04X}}}"
