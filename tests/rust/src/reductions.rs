//! Every argument of the reductions and softmax reaches the library.

use gpuprim::{ErrorKind, Op, Queue, Result};

use crate::support::*;

cases! {
  Both: operators, second_results, axes_flags_and_lengths, segments, rescaled_sums, softmax;
}

fn operators(queue: &Queue) -> Result<()> {
  let items = vector(queue, &[2.0_f32, 7.0, -1.0, 4.0])?;
  let (real, counter) = (queue.zeros(&[])?, queue.zeros::<i64>(&[])?);
  for (op, expected) in [
    (Op::Sum, 12.0),
    (Op::Product, -56.0),
    (Op::Min, -1.0),
    (Op::Max, 7.0),
    (Op::Mean, 3.0),
    (Op::Variance, 8.5),
    (Op::SumOfSquares, 70.0),
    (Op::LogSumExp, 7.055_302_7),
  ] {
    queue.reduce(op, &items, &real).run()?;
    assert_close(&real.to_vec()?, &[expected]);
  }
  for (op, expected) in [(Op::Argmin, 2), (Op::Argmax, 1), (Op::CountNonzero, 4)] {
    queue.reduce(op, &items, &counter).run()?;
    assert_eq!(counter.to_vec()?, [expected], "{op:?}");
  }
  Ok(())
}

fn second_results(queue: &Queue) -> Result<()> {
  let (items, results) = (vector(queue, &[1.0_f32, 5.0, 3.0])?, queue.zeros(&[2])?);
  let (first, second) = (results.view().index(0, 0)?, results.view().index(0, 1)?);
  queue.reduce(Op::MinMax, &items, first).second(second).run()?;
  assert_close(&results.to_vec()?, &[1.0, 5.0]);
  queue.reduce(Op::MeanVariance, &items, first).second(second).correction(1.0).run()?;
  assert_close(&results.to_vec()?, &[3.0, 4.0]);
  Ok(())
}

fn axes_flags_and_lengths(queue: &Queue) -> Result<()> {
  let items = queue.from_slice(&[2, 2, 2], &[1.0, 2.0, 3.0, 4.0, 5.0, f32::NAN, 7.0, 8.0])?;
  let (sums, one) = (queue.zeros::<f32>(&[2])?, vector(queue, &[1])?);
  let sum = || queue.reduce(Op::Sum, &items, &sums);
  sum().axes(&[2, 0]).skip_nan().run()?;
  assert_eq!(sums.to_vec()?, [8.0, 22.0]);
  sum().axes(&[0, 1]).length(&one).accumulate().run()?;
  assert_eq!(sums.to_vec()?, [12.0, 28.0]);
  for axes in [&[][..], &[3], &[64]] {
    assert_refused(sum().axes(axes).run(), "axes");
  }
  Ok(())
}

fn segments(queue: &Queue) -> Result<()> {
  let (items, offsets) = (vector(queue, &[1.0, 3.0, f32::NAN, 2.0, 6.0])?, vector(queue, &[0, 2, 5])?);
  let (means, variances) = (queue.zeros(&[2])?, queue.zeros(&[2])?);
  let reduce = |op| queue.segmented_reduce(op, &items, &offsets, &means).skip_nan();
  reduce(Op::MeanVariance).second(&variances).correction(1.0).run()?;
  assert_close(&variances.to_vec()?, &[2.0, 8.0]);
  reduce(Op::Sum).accumulate().run()?;
  assert_close(&means.to_vec()?, &[6.0, 12.0]);
  offsets.write(&[0, 4, 3])?;
  reduce(Op::Sum).run()?;
  assert_fails(queue.synchronize(), ErrorKind::BadOffsets, "offsets");
  Ok(())
}

fn rescaled_sums(queue: &Queue) -> Result<()> {
  let x = queue.from_slice(&[4, 1], &[1.0, f32::NAN, 3.0, 9.0])?;
  let (weights, three) = (queue.from_slice(&[4, 1], &[8.0_f32, 1.0, 5.0, 1.0])?, vector(queue, &[3])?);
  let state = queue.zeros::<f32>(&[6, 1])?;
  let part = |index| state.view().index(0, index);
  let mut reduce = queue.rescaled_reduce(&x, part(0)?).sum(part(1)?).axes(&[0]).base(2.0).skip_nan().length(&three);
  for (index, weights) in [&weights, &x, &x, &weights].into_iter().enumerate() {
    reduce = reduce.weighted_sum(weights, part(2 + index)?);
  }
  reduce.run()?;
  assert_close(&state.to_vec()?, &[3.0, 1.25, 7.0, 3.25, 3.25, 7.0]);
  reduce.clone().accumulate().run()?;
  assert_close(&state.to_vec()?, &[3.0, 2.5, 14.0, 6.5, 6.5, 14.0]);
  assert_refused(reduce.weighted_sum(&weights, part(0)?).run(), "over 4");
  Ok(())
}

fn softmax(queue: &Queue) -> Result<()> {
  let logits = queue.from_slice(&[2, 2], &[0.0, 3.0_f32.ln(), f32::NEG_INFINITY, f32::NEG_INFINITY])?;
  let (output, one) = (queue.zeros(&[2, 2])?, vector(queue, &[1])?);
  queue.softmax(&logits, &output).zero_masked().run()?;
  assert_close(&output.to_vec()?, &[0.25, 0.75, 0.0, 0.0]);
  queue.softmax(&logits, &output).scale(2.0).log().length(&one).run()?;
  assert_close(&output.to_vec()?, &[0.1_f32.ln(), 0.9_f32.ln(), 0.0, 0.0]);
  queue.softmax(&logits, &output).axis(0).run()?;
  assert_close(&output.to_vec()?, &[1.0, 1.0, 0.0, 0.0]);
  Ok(())
}
