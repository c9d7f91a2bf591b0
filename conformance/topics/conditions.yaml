# Operators, names and failures.
# Model-written from spec/language.md.
format: 1
source: |
  passport agent { owner org "acme" assurance L2 regions ["US"] grant test.act via test.v1 {} }
  pack base.v1 {
    capability test.act
    context {
      n: int, m: int, x: number, s: string, a: bool, b: bool, level: assurance
      kind: string(one_of: ["card", "wire"]), ns: list<int>, caps: map<int>, box: { size: int }
    }
  }
defaults:
  {n: 1, m: 1, x: 0.5, s: a, a: true, b: true, level: L2,
   kind: card, ns: [], caps: {}, box: {size: 1}}

cases:
  - name: and binds tighter than or
    cites: [EXPR-1]
    source: |
      pack test.v1 extends base.v1 { rule r: a or b and false else test.no "No" }
    steps:
      - {context: {a: true}, expect: allow}
      - {context: {a: false}, expect: deny test.no}

  - name: not binds tighter than and
    cites: [EXPR-1]
    source: |
      pack test.v1 extends base.v1 { rule r: not a and b else test.no "No" }
    steps:
      - {context: {a: true, b: false}, expect: deny test.no}
      - {context: {a: false}, expect: allow}

  - name: not binds looser than a comparison
    cites: [EXPR-1]
    source: |
      pack test.v1 extends base.v1 { rule r: not n == 1 else test.no "No" }
    steps:
      - {context: {n: 1}, expect: deny test.no}
      - {context: {n: 2}, expect: allow}

  - name: implies binds looser than or
    cites: [EXPR-1]
    source: |
      pack test.v1 extends base.v1 { rule r: a or b implies false else test.no "No" }
    steps:
      - {context: {a: true}, expect: deny test.no}
      - {context: {a: false, b: false}, expect: allow}

  - name: implies groups to the right
    cites: [EXPR-1]
    source: |
      pack test.v1 extends base.v1 { rule r: a implies b implies false else test.no "No" }
    steps:
      - {context: {a: false}, expect: allow}
      - {context: {a: true}, expect: deny test.no}

  - name: a product binds tighter than a sum
    cites: [EXPR-1]
    source: |
      pack test.v1 extends base.v1 { rule r: 2 + 3 * 4 == n else test.no "No" }
    steps:
      - {context: {n: 14}, expect: allow}
      - {context: {n: 20}, expect: deny test.no}

  - name: differences and quotients group to the left
    cites: [EXPR-1]
    source: |
      pack test.v1 extends base.v1 {
        rule r: 10 - 3 - 2 == n and 100 / 10 / 5 == m else test.no "No"
      }
    steps:
      - {context: {n: 5, m: 2}, expect: allow}
      - {context: {n: 9, m: 50}, expect: deny test.no}

  - name: parentheses group
    cites: [EXPR-1]
    source: |
      pack test.v1 extends base.v1 { rule r: (2 + 3) * 4 == n else test.no "No" }
    steps:
      - {context: {n: 20}, expect: allow}
      - {context: {n: 14}, expect: deny test.no}

  - name: comparisons do not chain
    cites: [EXPR-1]
    source: |
      pack test.v1 extends base.v1 { rule r: 0 < n < 5 else test.no "No" }
    error: unexpected `<`

  - name: a number is no condition
    cites: [EXPR-2]
    source: |
      pack test.v1 extends base.v1 { rule r: n else test.no "No" }
    error: expected true or false

  - name: a string is no operand of and
    cites: [EXPR-2]
    source: |
      pack test.v1 extends base.v1 { rule r: a and s else test.no "No" }
    error: expected true or false

  - name: a list is no operand of not
    cites: [EXPR-2]
    source: |
      pack test.v1 extends base.v1 { rule r: not ns else test.no "No" }
    error: expected true or false

  - name: a dead branch is typed too
    cites: [EXPR-2]
    source: |
      pack test.v1 extends base.v1 { rule r: true or s > 1 else test.no "No" }
    error: cannot compare

  - name: a bare field is a field of the context
    cites: [EXPR-3]
    source: |
      pack test.v1 extends base.v1 { rule r: n == 2 and context.n == 2 else test.no "No" }
    steps:
      - {context: {n: 2}, expect: allow}
      - {context: {n: 1}, expect: deny test.no}

  - name: an unknown name is an error
    cites: [EXPR-3]
    source: |
      pack test.v1 extends base.v1 { rule r: amount > 0 else test.no "No" }
    error: unknown name `amount`

  - name: a field cannot stand in for a constant
    cites: [EXPR-3, DECIDE-9]
    source: |
      let m = 5
      pack test.v1 extends base.v1 {
        rule r: n <= m else test.no "No"
      }
    error: two meanings

  - name: a field cannot stand in for an assurance level
    cites: [EXPR-3, DECIDE-9]
    source: |
      pack test.v1 extends base.v1 {
        context { L3: string }
        rule r: passport.assurance_level >= L3 else test.no "No"
      }
    error: two meanings

  - name: a constant that is null cannot be used
    cites: [EXPR-3]
    source: |
      let v = null
      pack test.v1 extends base.v1 {
        rule r: n != v else test.no "No"
      }
    error: holds null

  - name: a constant list has one type
    cites: [EXPR-3]
    source: |
      let v = [1, "a"]
      pack test.v1 extends base.v1 {
        rule r: n not in v else test.no "No"
      }
    error: different types

  - name: an unknown limit is an error
    cites: [EXPR-3]
    source: |
      pack test.v1 extends base.v1 { rule r: limits.cap > 0 else test.no "No" }
    error: no field `cap`

  - name: the fields of the passport
    cites: [EXPR-4]
    source: |
      pack test.v1 extends base.v1 {
        rule r:
          passport.owner_id == "acme" and passport.passport_id == "p" and s in passport.regions
          else test.no "No"
      }
    override: {passport_id: p}
    steps:
      - {context: {s: US}, expect: allow}
      - {context: {s: CA}, expect: deny test.no}

  - name: the assurance of the passport
    cites: [EXPR-4, EXPR-6]
    source: |
      pack test.v1 extends base.v1 { rule r: passport.assurance_level >= level else test.no "No" }
    steps:
      - {context: {level: L2}, expect: allow}
      - {context: {level: L3}, expect: deny test.no}

  - name: the passport shows no other field
    cites: [EXPR-4]
    source: |
      pack test.v1 extends base.v1 { rule r: passport.status == "active" else test.no "No" }
    error: no field `status`

  - name: numbers are equal by value
    cites: [EXPR-5]
    source: |
      pack test.v1 extends base.v1 { rule r: n == x else test.no "No" }
    steps:
      - {context: {n: 2, x: 2.0}, expect: allow}
      - {context: {n: 2, x: 2.5}, expect: deny test.no}

  - name: bools compare
    cites: [EXPR-5]
    source: |
      pack test.v1 extends base.v1 { rule r: a != b else test.no "No" }
    steps:
      - {context: {b: false}, expect: allow}
      - {context: {b: true}, expect: deny test.no}

  - name: strings keep their case and spaces
    cites: [EXPR-5]
    source: |
      pack test.v1 extends base.v1 { rule r: s == "acme" else test.no "No" }
    steps:
      - {context: {s: acme}, expect: allow}
      - {context: {s: Acme}, expect: deny test.no}
      - {context: {s: "acme "}, expect: deny test.no}

  - name: a look-alike letter is another letter
    cites: [EXPR-5]
    source: |
      pack test.v1 extends base.v1 { rule r: s == "acme" else test.no "No" }
    steps:
      - {context: {s: "\u0430cme"}, expect: deny test.no}
      - {context: {s: "ac\u200bme"}, expect: deny test.no}

  - name: strings are not normalized
    cites: [EXPR-5]
    source: |
      pack test.v1 extends base.v1 { rule r: s == "\u00e9" else test.no "No" }
    steps:
      - {context: {s: "\u00e9"}, expect: allow}
      - {context: {s: "e\u0301"}, expect: deny test.no}

  - name: a number and a string do not compare
    cites: [EXPR-5]
    source: |
      pack test.v1 extends base.v1 { rule r: n == "1" else test.no "No" }
    error: cannot compare

  - name: a number and a bool do not compare
    cites: [EXPR-5]
    source: |
      pack test.v1 extends base.v1 { rule r: n == true else test.no "No" }
    error: cannot compare

  - name: lists do not compare
    cites: [EXPR-5]
    source: |
      pack test.v1 extends base.v1 { rule r: ns == [1] else test.no "No" }
    error: found a list

  - name: less
    cites: [EXPR-6]
    source: |
      pack test.v1 extends base.v1 { rule r: n < 5 else test.no "No" }
    steps:
      - {context: {n: 4}, expect: allow}
      - {context: {n: 5}, expect: deny test.no}
      - {context: {n: 6}, expect: deny test.no}

  - name: at most
    cites: [EXPR-6]
    source: |
      pack test.v1 extends base.v1 { rule r: n <= 5 else test.no "No" }
    steps:
      - {context: {n: 4}, expect: allow}
      - {context: {n: 5}, expect: allow}
      - {context: {n: 6}, expect: deny test.no}

  - name: greater
    cites: [EXPR-6]
    source: |
      pack test.v1 extends base.v1 { rule r: n > 5 else test.no "No" }
    steps:
      - {context: {n: 4}, expect: deny test.no}
      - {context: {n: 5}, expect: deny test.no}
      - {context: {n: 6}, expect: allow}

  - name: at least
    cites: [EXPR-6]
    source: |
      pack test.v1 extends base.v1 { rule r: n >= 5 else test.no "No" }
    steps:
      - {context: {n: 4}, expect: deny test.no}
      - {context: {n: 5}, expect: allow}
      - {context: {n: 6}, expect: allow}

  - name: a fraction is ordered against an integer
    cites: [EXPR-6]
    source: |
      pack test.v1 extends base.v1 { rule r: x < n else test.no "No" }
    steps:
      - {context: {x: 0.99}, expect: allow}
      - {context: {x: 1.0}, expect: deny test.no}

  - name: assurance is not in alphabetical order
    cites: [EXPR-6]
    source: |
      pack test.v1 extends base.v1 { rule r: level > L4KYC else test.no "No" }
    steps:
      - {context: {level: L4FIN}, expect: allow}
      - {context: {level: L4KYC}, expect: deny test.no}
      - {context: {level: L3}, expect: deny test.no}

  - name: strings have no order
    cites: [EXPR-6]
    source: |
      pack test.v1 extends base.v1 { rule r: s < "b" else test.no "No" }
    error: have an order

  - name: a misspelt choice is an error
    cites: [EXPR-7]
    source: |
      pack test.v1 extends base.v1 { rule r: kind != "wier" else test.no "No" }
    error: never `wier`

  - name: a misspelt choice in a list is an error
    cites: [EXPR-7]
    source: |
      pack test.v1 extends base.v1 { rule r: kind not in ["card", "wier"] else test.no "No" }
    error: never `wier`

  - name: membership in a list
    cites: [EXPR-8]
    source: |
      pack test.v1 extends base.v1 { rule r: n in ns else test.no "No" }
    steps:
      - {context: {ns: [2, 1]}, expect: allow}
      - {context: {ns: [1.0]}, expect: allow}
      - {context: {ns: [2]}, expect: deny test.no}
      - {context: {ns: []}, expect: deny test.no}

  - name: not in
    cites: [EXPR-8]
    source: |
      pack test.v1 extends base.v1 { rule r: n not in ns else test.no "No" }
    steps:
      - {context: {ns: [1]}, expect: deny test.no}
      - {context: {ns: []}, expect: allow}

  - name: membership in a map is by key
    cites: [EXPR-8]
    source: |
      pack test.v1 extends base.v1 { rule r: s in caps else test.no "No" }
    steps:
      - {context: {caps: {a: 0}}, expect: allow}
      - {context: {caps: {b: 1}}, expect: deny test.no}
      - {context: {s: constructor}, expect: deny test.no}

  - name: a star is no wildcard
    cites: [EXPR-8]
    source: |
      pack test.v1 extends base.v1 { rule r: s in ["*"] else test.no "No" }
    steps:
      - {context: {s: a}, expect: deny test.no}
      - {context: {s: "*"}, expect: allow}

  - name: membership is not a search for a part
    cites: [EXPR-8]
    source: |
      pack test.v1 extends base.v1 { rule r: s in ["acme", "b"] else test.no "No" }
    steps:
      - {context: {s: ac}, expect: deny test.no}
      - {context: {s: ""}, expect: deny test.no}
      - {context: {s: b}, expect: allow}

  - name: a list may hold expressions
    cites: [EXPR-8]
    source: |
      pack test.v1 extends base.v1 { rule r: 3 in [n, m + 1] else test.no "No" }
    steps:
      - {context: {m: 2}, expect: allow}
      - {context: {m: 3}, expect: deny test.no}

  - name: a list has one type
    cites: [EXPR-8]
    source: |
      pack test.v1 extends base.v1 { rule r: n in [1, "2"] else test.no "No" }
    error: cannot compare

  - name: the item must have the type of the list
    cites: [EXPR-8]
    source: |
      pack test.v1 extends base.v1 { rule r: s in ns else test.no "No" }
    error: cannot compare

  - name: a sum does not round at 53 bits
    cites: [EXPR-9]
    source: |
      pack test.v1 extends base.v1 { rule r: n + 1 > n else test.no "No" }
    steps:
      - {context: {n: 9007199254740992}, expect: allow}
      - {context: {n: 9007199254740992.0}, expect: allow}

  - name: a product does not wrap at 64 bits
    cites: [EXPR-9]
    source: |
      pack test.v1 extends base.v1 { rule r: n * n == 18446744073709551616 else test.no "No" }
    steps:
      - {context: {n: 4294967296}, expect: allow}
      - {context: {n: 0}, expect: deny test.no}

  - name: a difference may be negative
    cites: [EXPR-9]
    source: |
      pack test.v1 extends base.v1 { rule r: n - m == -2 else test.no "No" }
    steps:
      - {context: {m: 3}, expect: allow}
      - {context: {n: 3}, expect: deny test.no}

  - name: a fraction can be negated
    cites: [EXPR-9]
    source: |
      pack test.v1 extends base.v1 { rule r: -x == -0.1 else test.no "No" }
    steps:
      - {context: {x: 0.1}, expect: allow}
      - {context: {x: -0.1}, expect: deny test.no}

  - name: a fraction cannot be added
    cites: [EXPR-9]
    source: |
      pack test.v1 extends base.v1 { rule r: x + 1 > 0 else test.no "No" }
    error: expected an integer

  - name: strings cannot be added
    cites: [EXPR-9]
    source: |
      pack test.v1 extends base.v1 { rule r: s + s == "aa" else test.no "No" }
    error: expected an integer

  - name: division rounds down
    cites: [EXPR-10]
    source: |
      pack test.v1 extends base.v1 { rule r: n / 2 == m else test.no "No" }
    steps:
      - {context: {n: 7, m: 3}, expect: allow}
      - {context: {n: -7, m: -4}, expect: allow}
      - {context: {n: -7, m: -3}, expect: deny test.no}

  - name: a remainder has the sign of the divisor
    cites: [EXPR-10]
    source: |
      pack test.v1 extends base.v1 { rule r: -7 % n == m else test.no "No" }
    steps:
      - {context: {n: 3, m: 2}, expect: allow}
      - {context: {n: -3, m: -1}, expect: allow}
      - {context: {n: 3, m: -1}, expect: deny test.no}

  - name: division by zero fails
    cites: [EXPR-10]
    source: |
      pack test.v1 extends base.v1 { rule r: 1 / n >= 0 else test.no "No" }
    context: {n: 0}
    expect: deny oap.policy_error

  - name: a remainder by zero fails
    cites: [EXPR-10]
    source: |
      pack test.v1 extends base.v1 { rule r: 1 % n >= 0 else test.no "No" }
    context: {n: 0}
    expect: deny oap.policy_error

  - name: the length of a string
    cites: [EXPR-11]
    source: |
      pack test.v1 extends base.v1 { rule r: length(s) == 2 else test.no "No" }
    steps:
      - {context: {s: "a\U0001F600"}, expect: allow}
      - {context: {s: a}, expect: deny test.no}

  - name: the length of a list and of a map
    cites: [EXPR-11]
    source: |
      pack test.v1 extends base.v1 { rule r: length(ns) == length(caps) else test.no "No" }
    steps:
      - {context: {ns: [7], caps: {a: 9}}, expect: allow}
      - {context: {ns: [7]}, expect: deny test.no}

  - name: is empty
    cites: [EXPR-11]
    source: |
      pack test.v1 extends base.v1 {
        rule r: s is empty and ns is empty and caps is empty else test.no "No"
      }
    steps:
      - {context: {s: ""}, expect: allow}
      - {context: {s: " "}, expect: deny test.no}
      - {context: {s: "", ns: [0]}, expect: deny test.no}
      - {context: {s: "", caps: {a: 0}}, expect: deny test.no}

  - name: is not empty
    cites: [EXPR-11]
    source: |
      pack test.v1 extends base.v1 { rule r: ns is not empty else test.no "No" }
    steps:
      - {context: {ns: [0]}, expect: allow}
      - {context: {ns: []}, expect: deny test.no}

  - name: a number has no length
    cites: [EXPR-11]
    source: |
      pack test.v1 extends base.v1 { rule r: n is empty else test.no "No" }
    error: found an integer

  - name: contains takes a string literally
    cites: [EXPR-12]
    source: |
      pack test.v1 extends base.v1 { rule r: s contains "a.c" else test.no "No" }
    steps:
      - {context: {s: xa.cx}, expect: allow}
      - {context: {s: abc}, expect: deny test.no}
      - {context: {s: A.C}, expect: deny test.no}

  - name: starts_with
    cites: [EXPR-12]
    source: |
      pack test.v1 extends base.v1 { rule r: s starts_with "ab" else test.no "No" }
    steps:
      - {context: {s: abc}, expect: allow}
      - {context: {s: cab}, expect: deny test.no}

  - name: ends_with
    cites: [EXPR-12]
    source: |
      pack test.v1 extends base.v1 { rule r: s ends_with "ab" else test.no "No" }
    steps:
      - {context: {s: cab}, expect: allow}
      - {context: {s: abc}, expect: deny test.no}
      - {context: {s: "ab\n"}, expect: deny test.no}

  - name: a field, by dot or by string
    cites: [EXPR-13]
    source: |
      pack test.v1 extends base.v1 { rule r: box.size == 2 and box["size"] == 2 else test.no "No" }
    steps:
      - {context: {box: {size: 2}}, expect: allow}
      - {context: {box: {size: 3}}, expect: deny test.no}

  - name: a key that the map lacks fails
    cites: [EXPR-13]
    source: |
      pack test.v1 extends base.v1 { rule r: n <= caps[s] else test.no "No" }
    steps:
      - {context: {caps: {a: 1}}, expect: allow}
      - {context: {caps: {a: 0}}, expect: deny test.no}
      - {context: {caps: {b: 1}}, expect: deny oap.policy_error}

  - name: a record takes no computed key
    cites: [EXPR-13]
    source: |
      pack test.v1 extends base.v1 { rule r: box[s] == 1 else test.no "No" }
    error: only a map

  - name: a list has no index
    cites: [EXPR-13]
    source: |
      pack test.v1 extends base.v1 { rule r: ns[0] == 1 else test.no "No" }
    error: found a list

  - name: any
    cites: [EXPR-14]
    source: |
      pack test.v1 extends base.v1 { rule r: any(i > 2 for i in ns) else test.no "No" }
    steps:
      - {context: {ns: [1, 3]}, expect: allow}
      - {context: {ns: [1, 2]}, expect: deny test.no}
      - {context: {ns: []}, expect: deny test.no}

  - name: all
    cites: [EXPR-14]
    source: |
      pack test.v1 extends base.v1 { rule r: all(i > 2 for i in ns) else test.no "No" }
    steps:
      - {context: {ns: [3, 4]}, expect: allow}
      - {context: {ns: [3, 2]}, expect: deny test.no}
      - {context: {ns: []}, expect: allow}

  - name: quantifiers nest
    cites: [EXPR-14]
    source: |
      pack test.v1 extends base.v1 {
        rule r: all(any(j == -i for j in ns) for i in ns) else test.no "No"
      }
    steps:
      - {context: {ns: [1, -1]}, expect: allow}
      - {context: {ns: [1, -1, 2]}, expect: deny test.no}

  - name: a variable may not hide a field
    cites: [EXPR-14]
    source: |
      pack test.v1 extends base.v1 { rule r: any(n > 0 for n in ns) else test.no "No" }
    error: already in use

  - name: a variable may not hide another
    cites: [EXPR-14]
    source: |
      pack test.v1 extends base.v1 {
        rule r: any(any(i > 0 for i in ns) for i in ns) else test.no "No"
      }
    error: already in use

  - name: a variable ends with its quantifier
    cites: [EXPR-3, EXPR-14]
    source: |
      pack test.v1 extends base.v1 { rule r: any(i > 0 for i in ns) or i > 0 else test.no "No" }
    error: unknown name `i`

  - name: implies
    cites: [EXPR-15]
    source: |
      pack test.v1 extends base.v1 { rule r: a implies b else test.no "No" }
    steps:
      - {context: {a: true, b: true}, expect: allow}
      - {context: {a: true, b: false}, expect: deny test.no}
      - {context: {a: false, b: true}, expect: allow}
      - {context: {a: false, b: false}, expect: allow}

  - name: true outweighs a later failure in or
    cites: [EXPR-16]
    source: |
      pack test.v1 extends base.v1 { rule r: a or 1 / n > 0 else test.no "No" }
    steps:
      - {context: {n: 0}, expect: allow}
      - {context: {n: 0, a: false}, expect: deny oap.policy_error}

  - name: true outweighs an earlier failure in or
    cites: [EXPR-16]
    source: |
      pack test.v1 extends base.v1 { rule r: 1 / n > 0 or a else test.no "No" }
    steps:
      - {context: {n: 0}, expect: allow}
      - {context: {n: 0, a: false}, expect: deny oap.policy_error}

  - name: false outweighs a later failure in and
    cites: [EXPR-16]
    source: |
      pack test.v1 extends base.v1 { rule r: a and 1 / n > 0 else test.no "No" }
    steps:
      - {context: {n: 0, a: false}, expect: deny test.no}
      - {context: {n: 0}, expect: deny oap.policy_error}

  - name: false outweighs an earlier failure in and
    cites: [EXPR-16]
    source: |
      pack test.v1 extends base.v1 { rule r: 1 / n > 0 and a else test.no "No" }
    steps:
      - {context: {n: 0, a: false}, expect: deny test.no}
      - {context: {n: 0}, expect: deny oap.policy_error}

  - name: a true conclusion outweighs a premise that fails
    cites: [EXPR-15, EXPR-16]
    source: |
      pack test.v1 extends base.v1 { rule r: 1 / n > 0 implies a else test.no "No" }
    steps:
      - {context: {n: 0}, expect: allow}
      - {context: {n: 0, a: false}, expect: deny oap.policy_error}

  - name: a true item outweighs a failure in any
    cites: [EXPR-16]
    source: |
      pack test.v1 extends base.v1 { rule r: any(4 / i > 1 for i in ns) else test.no "No" }
    steps:
      - {context: {ns: [0, 1]}, expect: allow}
      - {context: {ns: [1, 0]}, expect: allow}
      - {context: {ns: [0, 9]}, expect: deny oap.policy_error}

  - name: a false item outweighs a failure in all
    cites: [EXPR-16]
    source: |
      pack test.v1 extends base.v1 { rule r: all(4 / i > 1 for i in ns) else test.no "No" }
    steps:
      - {context: {ns: [0, 9]}, expect: deny test.no}
      - {context: {ns: [9, 0]}, expect: deny test.no}
      - {context: {ns: [0, 1]}, expect: deny oap.policy_error}

  - name: not does not turn a failure into true
    cites: [EXPR-16, DECIDE-8]
    source: |
      pack test.v1 extends base.v1 { rule r: not caps[s] > 5 else test.no "No" }
    expect: deny oap.policy_error

  - name: a failure is not unequal to anything
    cites: [EXPR-16]
    source: |
      pack test.v1 extends base.v1 { rule r: caps[s] != 5 else test.no "No" }
    expect: deny oap.policy_error
