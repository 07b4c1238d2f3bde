use crate::{Element, IntoView, Operation, Queue, sys};

/// What a GEMM applies to each result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(i32)]
pub enum Activation {
  /// Nothing.
  #[default]
  None = sys::GPUPRIM_ACTIVATION_NONE,
  /// max(x, 0)
  Relu = sys::GPUPRIM_ACTIVATION_RELU,
  /// The exact form, x · Φ(x).
  Gelu = sys::GPUPRIM_ACTIVATION_GELU,
  /// x · sigmoid(x)
  Silu = sys::GPUPRIM_ACTIVATION_SILU,
}

/// From [`Queue::gemm`].
pub type Gemm<'a> = Operation<'a, sys::gpuprim_gemm_args>;

impl Queue {
  /// D = activation(alpha · A · B + beta · C + bias), with A of M x K, B of K x N and D of M x N, in bf16, f16 or f32.
  /// For a batch, all get one more leading axis.
  ///
  /// A and B have one type:
  ///
  /// ```compile_fail,E0271
  /// # use gpuprim::*;
  /// # let queue = Queue::new(Device::Host)?;
  /// let (a, b) = (queue.zeros::<f32>(&[2, 2])?, queue.zeros::<Bf16>(&[2, 2])?);
  /// queue.gemm(&a, &b, &queue.zeros::<f32>(&[2, 2])?).run()?;
  /// # Ok::<(), Error>(())
  /// ```
  pub fn gemm<'a, T: Element>(
    &'a self,
    a: impl IntoView<'a, Element = T>,
    b: impl IntoView<'a, Element = T>,
    d: impl IntoView<'a>,
  ) -> Gemm<'a> {
    Gemm::new(self, sys::gpuprim_gemm, sized!(gpuprim_gemm_args))
      .bind(|args| &mut args.a, a)
      .bind(|args| &mut args.b, b)
      .bind(|args| &mut args.d, d)
  }
}

impl<'a> Gemm<'a> {
  /// Scales the product. The default is 1.
  pub fn alpha(mut self, alpha: f32) -> Self {
    self.args.flags |= sys::GPUPRIM_GEMM_ALPHA_GIVEN as u32;
    self.args.alpha = alpha;
    self
  }

  /// Adds `beta` times `c`, which has D's type and may be D.
  pub fn plus(mut self, beta: f32, c: impl IntoView<'a>) -> Self {
    self.args.beta = beta;
    self.bind(|args| &mut args.c, c)
  }

  /// Applies a function to each result.
  pub fn activation(mut self, activation: Activation) -> Self {
    self.args.activation = activation as i32;
    self
  }

  optional! {
    /// Adds N elements, of D's type or `f32`, to every row.
    bias
  }
  optional! {
    /// G + 1 integers. B is then G x K x N, and `B[g]` multiplies the rows `offsets[g]..offsets[g + 1]` of A.
    group_offsets
  }
  length!();
}
