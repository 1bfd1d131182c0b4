//! A process that compiles one model after another keeps nothing of each. This has a binary to
//! itself, as it counts the memory of the whole process.

// Only an allocator can count bytes exactly, and none can be written without `unsafe`.
#![allow(unsafe_code)]

use atoll::{CompileOptions, Model, OpenOptions};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: Every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Compiles a model whose file, source file, functions, signature, names and constant no other has.
fn compile(number: usize, size: usize) {
    let ty = format!("tensor<{size}xf32>");
    let args = String::from_iter((0..number).map(|index| format!(", %unused{index}: {ty}")));
    let text = format!(
        r#"module attributes {{tf.versions = {{producer = 1 : i32}}}} {{
          func.func private @add{number}(%x: tensor<*xf32>) -> tensor<*xf32> {{
            %c = "tf.Const"() {{value = dense<{number}.5> : {ty}}} : () -> {ty}
            %y = "tf.AddV2"(%x, %c) : (tensor<*xf32>, {ty}) -> tensor<*xf32> loc("sum{number}"("model{number}.py":3:4))
            return %y : tensor<*xf32>
          }}
          func.func @main(%x: {ty}{args}) -> tensor<*xf32> {{
            %y = "tf.PartitionedCall"(%x) {{f = @add{number}, device = "/job:j{number}"}} : ({ty}) -> tensor<*xf32>
            return %y : tensor<*xf32>
          }}
        }}"#
    );
    let model = Model::from_bytes(&format!("upload{number}.mlir"), text, &OpenOptions::default());
    let module = model.unwrap().compile(&CompileOptions::default()).unwrap().into_module().unwrap();
    assert!(module.to_string().contains(&format!(") -> {ty} {{")));
}

#[test]
fn only_new_types_and_names_take_memory() {
    let measure = || (atoll::ir::interned_bytes(), LIVE_BYTES.load(Relaxed));
    compile(1, 8);
    let (interned, live) = measure();
    for number in 2..100 {
        compile(number, 8);
    }
    assert_eq!(measure().0, interned);
    // Less than a byte for each model leaves no room for a leak.
    assert!(measure().1 < live + 98, "{} bytes more", measure().1 - live);

    // A shape that the process has never met stays, and is counted towards the limit.
    for size in 100..200 {
        compile(1, size);
    }
    let (counted, kept) = (measure().0 - interned, measure().1 - live);
    assert!(kept < 100 * 256 && kept < 2 * counted, "{kept} bytes, of which {counted} are counted");
}
