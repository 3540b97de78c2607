# Formulas in which views, joins, reductions, lists, groups and updates meet. Each has the keys of a spec, and `call`:
# its inputs' shapes in one case. A tensor is float32 unless it says otherwise.

JoinUnequal:
  inputs: {a: {}, b: {}}
  outputs: {y: {}}
  compute: y = concatenate((a, b), axis=0)
  call: {a: [37, 67], b: [5, 67]}
JoinSlices:
  inputs: {x: {}}
  outputs: {y: {}}
  compute: y = concatenate((x[:, :8] * 2, x[:, 8:]), axis=-1)
  call: {x: [137, 67]}
JoinAfterReduction:
  inputs: {a: {}, b: {}}
  outputs: {y: {}}
  compute: y = concatenate((a / sum(a, axis=-1, keepdims=True), b), axis=-1)
  call: {a: [137, 67], b: [137, 3]}
ReductionAfterJoin:
  inputs: {a: {}, b: {}}
  outputs: {y: {}}
  compute: y = sum(concatenate((a, b), axis=-1), axis=-1)
  call: {a: [137, 67], b: [137, 3]}
SplitAtPositions:
  inputs: {qkv: {}}
  outputs: {q: {}, k: {}, v: {}}
  attrs: {q_size: {type: int, default: 24}, kv_size: {type: int, default: 12}}
  compute: q, k, v = split(qkv, [q_size, q_size + kv_size], axis=-1)
  call: {qkv: [137, 48]}
ReversedOperand:
  inputs: {x: {}, b: {}}
  outputs: {y: {}}
  compute: y = x[::-1] + b
  call: {x: [137, 67], b: [67]}
TransposedReduction:
  inputs: {x: {}}
  outputs: {y: {}}
  compute: y = transpose(sum(x, axis=-1))
  call: {x: [37, 11, 67]}
ReductionOfReduction:
  inputs: {x: {}}
  outputs: {y: {}}
  compute: y = max(sum(x, axis=-1), axis=0)
  call: {x: [37, 11, 67]}
RowsAndColumns:
  inputs: {x: {}}
  outputs: {r: {}, c: {}}
  compute: r, c = sum(x, axis=0), sum(x, axis=1)
  call: {x: [137, 67]}
WeightedMean:
  inputs: {o: {}, w: {}}
  outputs: {y: {}}
  compute: y = sum(o * w[..., None], axis=0) / sum(w, axis=0)[..., None]
  call: {o: [5, 37, 67], w: [5, 37]}
UpdateThatAllRowsRead:
  inputs: {a: {}, v: {}}
  outputs: {v: {}}
  compute: v = sum(a * v, axis=-1)
  call: {a: [137, 137], v: [137]}

ListAndTensor:
  inputs: {x: {list: true}, b: {}}
  outputs: {y: {list: true}}
  compute: y = x + b
  call: {x: [[37, 67], [0, 67], [3, 5, 67]], b: [67]}
RowsOfMembers:
  inputs: {x: {list: true}}
  outputs: {y: {list: true}}
  compute: y = x / sum(x, axis=-1, keepdims=True)
  call: {x: [[137, 67], [3001], [3, 5, 7]]}
NumberForEachMember:
  inputs: {x: {list: true}, scalars: {}}
  outputs: {y: {list: true}}
  compute: y = x * unstack(scalars)
  call: {x: [[137, 67], [3001], [3, 5, 7]], scalars: [3]}
GreatestMember:
  inputs: {x: {list: true}}
  outputs: {y: {dtype: int64}}
  compute: y = argmax(stack(x), axis=0)
  call: {x: [[37, 67], [37, 67], [37, 67]]}
RowsOfGroups:
  inputs: {x: {shape: [M, N]}, ends: {dtype: int64, shape: [G], ends: M}}
  outputs: {y: {shape: [M, N]}, total: {shape: [G, N]}}
  compute: |
    for g, lo, hi in groups(ends):
        y[lo:hi] = x[lo:hi] / max(x[lo:hi], axis=1, keepdims=True)
        total[g] = sum(x[lo:hi], axis=0)
  call: {x: [137, 67], ends: [4]}
  values: {ends: [30, 30, 31, 137]}
TokenFp8:
  socs: [ascend950]
  inputs: {x: {dtype: bfloat16, shape: [M, H]}}
  outputs: {y: {dtype: float8_e4m3fn}, scale: {}}
  compute: |
    scale = maximum(max(abs(x), axis=-1, keepdims=True), 1e-10) / 448
    y = x / scale
  call: {x: [137, 67]}

ArgmaxInt32:
  inputs: {x: {}}
  outputs: {y: {dtype: int32}}
  compute: y = argmax(x, axis=-1)
  call: {x: [137, 67]}
CopyFloat64:
  inputs: {x: {dtype: float64}}
  outputs: {y: {dtype: float64}}
  compute: y = x
  call: {x: [137, 67]}
MaskedCast:
  inputs: {ids: {dtype: int64}}
  outputs: {mask: {dtype: bool}}
  compute: mask = cast(ids, int32) >= 10
  call: {ids: [137, 67]}
TwoShapes:
  inputs: {x: {shape: [N, C, ...R]}, m: {shape: [N, C]}}
  outputs: {y: {}, m_out: {}}
  compute: |
    y = reshape(reshape(x, (N, C, -1)) - m[..., None], x.shape)
    m_out = m
  call: {x: [3, 37, 5, 13], m: [3, 37]}
UntakenBranch:
  inputs: {x: {shape: [N, C]}, t: {shape: [N]}}
  outputs: {y: {}}
  attrs: {total: {type: bool, default: false}}
  compute: |
    l = sum(x, axis=1) * t
    y = sum(l) if total else l
  call: {x: [137, 67], t: [137]}
Penalties:
  inputs:
    logits: {shape: [M, V]}
    pm: {dtype: bool, shape: [M, V]}
    om: {dtype: bool, shape: [M, V]}
    counts: {dtype: int32, shape: [M, V]}
    rep: {shape: [M]}
    freq: {shape: [M]}
    pres: {shape: [M]}
  outputs: {logits: {}}
  compute: |
    f = where(pm | om, rep[:, None], 1.0)
    logits = logits * where(logits > 0, 1 / f, f) - freq[:, None] * counts - pres[:, None] * om
  call: {logits: [7, 1001]}
Merge:
  inputs: {o: {dtype: bfloat16, shape: [S, B, N, D]}, lse: {shape: [S, B, N]}}
  outputs: {y: {dtype: bfloat16}}
  compute: |
    w = exp(lse - max(lse, axis=0, keepdims=True))
    y = sum(o * w[..., None], axis=0) / sum(w, axis=0)[..., None]
  call: {o: [3, 5, 7, 64]}
RmsBwd:
  inputs:
    dy: {dtype: bfloat16, shape: [M, H]}
    x: {dtype: bfloat16, shape: [M, H]}
    rstd: {shape: [M, 1]}
    w: {dtype: bfloat16, shape: [H]}
  outputs: {dx: {dtype: bfloat16}, dw: {}}
  compute: |
    n = x * rstd
    dx = (dy * w - n * mean(dy * w * n, axis=-1, keepdims=True)) * rstd
    dw = sum(dy * n, axis=0)
  call: {dy: [137, 67]}
RopeGqa:
  inputs:
    q: {dtype: bfloat16, shape: [M, NQ, D]}
    k: {dtype: bfloat16, shape: [M, NK, D]}
    cs: {dtype: bfloat16, shape: [M, D]}
  outputs: {qo: {dtype: bfloat16}, ko: {dtype: bfloat16}}
  compute: |
    c, s = split(cs[:, None, :], 2, axis=-1)
    a, b = split(q, 2, axis=-1)
    qo = concatenate((a*c - b*s, b*c + a*s), axis=-1)
    a, b = split(k, 2, axis=-1)
    ko = concatenate((a*c - b*s, b*c + a*s), axis=-1)
  call: {q: [5, 32, 128], k: [5, 8, 128]}
RopePartial:
  inputs: {q: {dtype: bfloat16, shape: [M, N, D]}, cs: {dtype: bfloat16, shape: [M, R]}}
  outputs: {qo: {dtype: bfloat16}}
  compute: |
    c, s = split(cs[:, None, :], 2, axis=-1)
    a, b = q[..., :R//2], q[..., R//2:R]
    qo = concatenate((a*c - b*s, b*c + a*s, q[..., R:]), axis=-1)
  call: {q: [5, 8, 128], cs: [5, 36]}
SplitQkNorm:
  inputs: {x: {dtype: bfloat16, shape: [M, W]}, qw: {dtype: bfloat16, shape: [Q]}, kw: {dtype: bfloat16, shape: [K]}}
  outputs: {q: {dtype: bfloat16}, k: {dtype: bfloat16}, pe: {dtype: bfloat16}}
  compute: |
    q, k, pe = x[:, :Q], x[:, Q:Q+K], x[:, Q+K:]
    q = q * rsqrt(mean(q*q, axis=-1, keepdims=True) + 1e-6) * qw
    k = k * rsqrt(mean(k*k, axis=-1, keepdims=True) + 1e-6) * kw
  call: {x: [37, 264], qw: [150], kw: [50]}
