// Correctly rounded division and square root, from the math unit's estimates and fused steps in
// the operands' own type. The includer defines the type T, its signed integer S, the functions'
// linkage and names, and the bound below which neither an estimate nor a remainder leaves its range.

HELPER bool is_moderate(T x) { return ABS(x) > 1 / MODERATE && ABS(x) < MODERATE; }

// The number that is `steps` further from zero.
HELPER T stepped(T x, int steps) { return BITS_AS(T, BITS_AS(S, x) + steps); }

HELPER T moderate_quotient(T a, T b) {
  T y = gen_rcp((float)b);
  y = FMA(FMA(-b, y, (T)1), y, y);
  if (sizeof(T) > sizeof(float))
    y = FMA(FMA(-b, y, (T)1), y, y);
  T q = a * y;
  q = FMA(FMA(-b, q, a), y, q);
  // Remainders are exact by now, and choose between q and its neighbour.
  T remainder = FMA(-b, q, a), neighbour = stepped(q, (remainder < 0) == (a < 0) ? 1 : -1);
  return ABS(FMA(-b, neighbour, a)) < ABS(remainder) ? neighbour : q;
}

LINKAGE T DIVIDE(T a, T b) {
  if (is_moderate(a) && is_moderate(b))
    return moderate_quotient(a, b);
  if (!is_regular(a) || !is_regular(b))
    return a * (is_regular(b) ? COPYSIGN((T)1, b) : (T)gen_rcp((float)b));
  int a_exponent, b_exponent;
  T x = split(ABS(a), &a_exponent), y = split(ABS(b), &b_exponent);
  int exponent = a_exponent - b_exponent;
  T q = moderate_quotient(x, y), result = join(q, exponent);
  if (exponent < 2 - EXPONENT_BIAS(T)) {
    // A subnormal is rounded a second time, which errs only if q lies just half-way.
    T in_least_units = join(q, exponent + EXPONENT_BIAS(T) - 1 + FRACTION_BITS(T));
    T excess = in_least_units - BITS_AS(S, result), remainder = FMA(-y, q, x);
    if (ABS(excess) == (T)0.5 && excess * remainder > 0)
      result = stepped(result, excess > 0 ? 1 : -1);
  }
  return (a < 0) == (b < 0) ? result : -result;
}

LINKAGE T ROOT(T x) {
  int exponent;
  T m = split(x, &exponent);
  m = exponent & 1 ? m + m : m;
  T y = gen_rsqrt((float)m), root = m * y, half_inverse = (T)0.5 * y;
  if (sizeof(T) > sizeof(float)) {
    T error = FMA(-root, half_inverse, (T)0.5);
    root = FMA(root, error, root);
    half_inverse = FMA(half_inverse, error, half_inverse);
  }
  root = FMA(FMA(-root, root, m), half_inverse, root);
  // Tuckerman's test: the rounded root times its two neighbours brackets m.
  T above = stepped(root, 1), below = stepped(root, -1);
  root = FMA(root, above, -m) < 0 ? above : FMA(root, below, -m) >= 0 ? below : root;
  return x < 0 ? NAN : is_regular(x) ? root * JOIN(T, _power)(exponent >> 1) : x;
}

#undef T
#undef S
#undef LINKAGE
#undef DIVIDE
#undef ROOT
#undef MODERATE
