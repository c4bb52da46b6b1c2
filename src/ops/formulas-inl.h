// The element-wise formulas, written once for every back end. V is a SIMD vector or a scalar.
//
// There is no include guard: a back end includes this file inside its own namespace, so that it
// is compiled for that instruction set, after defining the macro FLASHGAT_FORMULA and
//   constant(like, number)   select(mask, yes, no)   shift_right<bits>(x)
//   exponential(x)           logarithm(x)            square_root(x)         absolute(x)

template <class V>
FLASHGAT_FORMULA V leaky_relu(V x, V slope) {
  return select(x > constant(x, 0), x, x * slope);
}

template <class V>
FLASHGAT_FORMULA V leaky_relu_gradient(V x, V slope) {
  return select(x > constant(x, 0), constant(x, 1), slope);
}

// The tests are on "below zero" so that a NaN passes through.
template <class V>
FLASHGAT_FORMULA V activate(Activation activation, V x) {
  const V zero = constant(x, 0);
  if (activation == Activation::relu) return select(x < zero, zero, x);
  if (activation == Activation::elu) return select(x < zero, exponential(x) - constant(x, 1), x);
  return x;
}

template <class V>
FLASHGAT_FORMULA V activation_gradient(Activation activation, V x) {
  if (activation == Activation::none) return constant(x, 1);
  const V below = activation == Activation::elu ? exponential(x) : constant(x, 0);
  return select(x > constant(x, 0), constant(x, 1), below);
}

// Each bit of x flips about half of the result's upper bits. The constants are those of Chris
// Wellons's lowbias32.
template <class U>
FLASHGAT_FORMULA U stir(U x) {
  x = x * constant(x, 0x7FEB352DU);
  return (x ^ shift_right<15>(x)) * constant(x, 0x846CA68BU);
}

// The random bits of (id, column) are mask_bits(mask_row(id), mask_column(column)), in steps that
// a kernel can take out of its loops. mask_column is linear, so adding a step moves it on.
template <class U>
FLASHGAT_FORMULA U mask_row(U id, U id_key) {
  const U keyed = id ^ id_key;
  const U bits = stir(keyed ^ shift_right<16>(keyed));
  return bits ^ shift_right<16>(bits);
}

template <class U>
FLASHGAT_FORMULA U mask_column(U column, U column_key) {
  return column * constant(column, 0x9E3779B9U) + column_key;
}

template <class U>
FLASHGAT_FORMULA U mask_bits(U row, U column) {
  return stir(row ^ column);
}

template <class V>
struct SigmoidLoss {
  V loss;
  V gradient;
};

// Binary cross-entropy from a logit, arranged so that the exponent is never positive.
template <class V>
FLASHGAT_FORMULA SigmoidLoss<V> sigmoid_loss(V logit, V target) {
  const V zero = constant(logit, 0);
  const V one = constant(logit, 1);
  const V decay = exponential(zero - absolute(logit));
  return {select(logit > zero, logit, zero) - logit * target + logarithm(one + decay),
          select(logit > zero, one, decay) / (one + decay) - target};
}

template <class V>
FLASHGAT_FORMULA V inverse_deviation(V variance) {
  return constant(variance, 1) / square_root(variance + constant(variance, kNormEpsilon));
}

template <class V>
FLASHGAT_FORMULA V pool_step(Pooling kind, V total, V x) {
  return kind == Pooling::max ? select(x < total, total, x) : total + x;
}

// A node's share of the gradient that is left, all of which a maximum takes.
template <class V>
FLASHGAT_FORMULA V pool_gradient(Pooling kind, V x, V pooled, V& left) {
  if (kind != Pooling::max) return left;
  const V own = select(x < pooled, constant(x, 0), left);
  left = select(x < pooled, left, constant(x, 0));
  return own;
}

// One Adam step with L2 added to the gradient. Returns the new weight; updates the moments.
template <class V>
FLASHGAT_FORMULA V adam_update(const AdamStep& step, V weight, V gradient, V& mean, V& square) {
  gradient = gradient + constant(weight, step.l2) * weight;
  mean = mean + constant(weight, 1 - step.beta1) * (gradient - mean);
  square = square + constant(weight, 1 - step.beta2) * (gradient * gradient - square);
  return weight - constant(weight, step.step_size) * mean /
                      (square_root(square) + constant(weight, step.epsilon));
}
