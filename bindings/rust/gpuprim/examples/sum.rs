//! The smallest program: a sum on the first GPU, or on the host back end where there is none.

use gpuprim::{Device, Op, Queue};

fn main() -> gpuprim::Result<()> {
  let queue = Queue::new(Device::Gpu(0)).or_else(|_| Queue::new(Device::Host))?;
  let items = queue.from_slice(&[4], &[1, 2, 3, 4])?;
  let sum = queue.zeros::<i64>(&[])?;
  queue.reduce(Op::Sum, &items, &sum).run()?;
  println!("The sum is {}", sum.to_vec()?[0]);
  Ok(())
}
