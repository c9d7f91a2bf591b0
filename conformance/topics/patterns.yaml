# Patterns.
# Model-written from spec/language.md.
format: 1
source: |
  passport agent { owner org "acme" assurance L2 regions ["US"] grant test.act via test.v1 {} }
  pack base.v1 {
    capability test.act
    context { s: string }
  }

cases:
  - name: matches covers the whole string
    cites: [PATTERN-1]
    source: |
      pack test.v1 extends base.v1 { rule r: s matches /ab/ else test.no "No" }
    steps:
      - {context: {s: ab}, expect: allow}
      - {context: {s: abc}, expect: deny test.no}
      - {context: {s: cab}, expect: deny test.no}

  - name: matches covers each side of a choice
    cites: [PATTERN-1]
    source: |
      pack test.v1 extends base.v1 { rule r: s matches /ab|cd/ else test.no "No" }
    steps:
      - {context: {s: ab}, expect: allow}
      - {context: {s: cd}, expect: allow}
      - {context: {s: abx}, expect: deny test.no}
      - {context: {s: xcd}, expect: deny test.no}

  - name: contains finds a part
    cites: [PATTERN-1]
    source: |
      pack test.v1 extends base.v1 { rule r: s contains /b+c/ else test.no "No" }
    steps:
      - {context: {s: abbcd}, expect: allow}
      - {context: {s: "a\nbc"}, expect: allow}
      - {context: {s: ac}, expect: deny test.no}

  - name: matches takes no string
    cites: [PATTERN-1]
    source: |
      pack test.v1 extends base.v1 { rule r: s matches "ab" else test.no "No" }
    error: takes a /pattern/

  - name: starts_with takes no pattern
    cites: [PATTERN-1]
    source: |
      pack test.v1 extends base.v1 { rule r: s starts_with /ab/ else test.no "No" }
    error: takes a string

  - name: letter case matters
    cites: [PATTERN-2]
    source: |
      pack test.v1 extends base.v1 { rule r: s matches /APC/ else test.no "No" }
    steps:
      - {context: {s: APC}, expect: allow}
      - {context: {s: apc}, expect: deny test.no}

  - name: escapes
    cites: [PATTERN-2]
    source: |
      pack test.v1 extends base.v1 { rule r: s matches /\.\/\t\x41\u00e9/ else test.no "No" }
    steps:
      - {context: {s: "./\tAé"}, expect: allow}
      - {context: {s: "x/\tAé"}, expect: deny test.no}

  - name: a dot is one code point, but no line end
    cites: [PATTERN-2]
    source: |
      pack test.v1 extends base.v1 { rule r: s matches /./ else test.no "No" }
    steps:
      - {context: {s: a}, expect: allow}
      - {context: {s: "\U0001F600"}, expect: allow}
      - {context: {s: "\n"}, expect: deny test.no}
      - {context: {s: "\r"}, expect: deny test.no}
      - {context: {s: "\u2028"}, expect: deny test.no}
      - {context: {s: ab}, expect: deny test.no}

  - name: sets
    cites: [PATTERN-2]
    source: |
      pack test.v1 extends base.v1 { rule r: s matches /[a-c][^a-c]/ else test.no "No" }
    steps:
      - {context: {s: ad}, expect: allow}
      - {context: {s: "c\n"}, expect: allow}
      - {context: {s: ab}, expect: deny test.no}
      - {context: {s: dd}, expect: deny test.no}

  - name: white space
    cites: [PATTERN-2]
    source: |
      pack test.v1 extends base.v1 { rule r: s matches /\s\S/ else test.no "No" }
    steps:
      - {context: {s: " a"}, expect: allow}
      - {context: {s: "\u00a0a"}, expect: allow}
      - {context: {s: "  "}, expect: deny test.no}
      - {context: {s: aa}, expect: deny test.no}

  - name: star, plus and question mark
    cites: [PATTERN-2]
    source: |
      pack test.v1 extends base.v1 { rule r: s matches /a*b+c?/ else test.no "No" }
    steps:
      - {context: {s: b}, expect: allow}
      - {context: {s: aabbc}, expect: allow}
      - {context: {s: a}, expect: deny test.no}
      - {context: {s: bcc}, expect: deny test.no}

  - name: counted repeats
    cites: [PATTERN-2]
    source: |
      pack test.v1 extends base.v1 { rule r: s matches /a{2}b{2,}c{1,2}/ else test.no "No" }
    steps:
      - {context: {s: aabbc}, expect: allow}
      - {context: {s: aabbbcc}, expect: allow}
      - {context: {s: abbc}, expect: deny test.no}
      - {context: {s: aabc}, expect: deny test.no}
      - {context: {s: aabbccc}, expect: deny test.no}

  - name: groups
    cites: [PATTERN-2]
    source: |
      pack test.v1 extends base.v1 { rule r: s matches /(ab)+(?:c|d)/ else test.no "No" }
    steps:
      - {context: {s: ababd}, expect: allow}
      - {context: {s: abbc}, expect: deny test.no}

  - name: nested repeats do not backtrack
    cites: [PATTERN-2]
    source: |
      pack test.v1 extends base.v1 { rule r: s matches /(a+)+b/ else test.no "No" }
    steps:
      - {context: {s: aab}, expect: allow}
      - context: {s: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa}
        expect: deny test.no

  - name: digits are ASCII
    cites: [PATTERN-3]
    source: |
      pack test.v1 extends base.v1 { rule r: s matches /\d\D/ else test.no "No" }
    steps:
      - {context: {s: "1a"}, expect: allow}
      - {context: {s: "1\u0661"}, expect: allow}
      - {context: {s: "\u0661a"}, expect: deny test.no}
      - {context: {s: "\uff11a"}, expect: deny test.no}

  - name: word characters are ASCII
    cites: [PATTERN-3]
    source: |
      pack test.v1 extends base.v1 { rule r: s matches /\w+/ else test.no "No" }
    steps:
      - {context: {s: a_Z9}, expect: allow}
      - {context: {s: é}, expect: deny test.no}
      - {context: {s: a-b}, expect: deny test.no}

  - name: a trailing newline does not pass matches
    cites: [PATTERN-4]
    source: |
      pack test.v1 extends base.v1 { rule r: s matches /[0-9]+/ else test.no "No" }
    steps:
      - {context: {s: "12"}, expect: allow}
      - {context: {s: "12\n"}, expect: deny test.no}

  - name: anchors ignore line ends
    cites: [PATTERN-4]
    source: |
      pack test.v1 extends base.v1 { rule r: s contains /^ab$/ else test.no "No" }
    steps:
      - {context: {s: ab}, expect: allow}
      - {context: {s: "ab\n"}, expect: deny test.no}
      - {context: {s: "x\nab"}, expect: deny test.no}
      - {context: {s: "ab\nx"}, expect: deny test.no}

  - name: a back-reference is an error
    cites: [PATTERN-5]
    source: |
      pack test.v1 extends base.v1 { rule r: s contains /(a)\1/ else test.no "No" }
    error: not supported

  - name: look-ahead is an error
    cites: [PATTERN-5]
    source: |
      pack test.v1 extends base.v1 { rule r: s contains /a(?=b)/ else test.no "No" }
    error: not supported

  - name: look-behind is an error
    cites: [PATTERN-5]
    source: |
      pack test.v1 extends base.v1 { rule r: s contains /(?<!a)b/ else test.no "No" }
    error: not supported

  - name: a word boundary is an error
    cites: [PATTERN-5]
    source: |
      pack test.v1 extends base.v1 { rule r: s contains /\ba/ else test.no "No" }
    error: not supported

  - name: an inline flag is an error
    cites: [PATTERN-5]
    source: |
      pack test.v1 extends base.v1 { rule r: s contains /(?i)a/ else test.no "No" }
    error: not supported

  - name: a flag is an error
    cites: [PATTERN-5]
    source: |
      pack test.v1 extends base.v1 { rule r: s contains /a/i else test.no "No" }
    error: unexpected `i`
