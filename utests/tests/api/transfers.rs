//! Transfers that run on the GPU, or beside it.

use crate::support::*;

const WORDS: usize = 64;
const BYTES: usize = 4 * WORDS;

/// Runs the body, and gives the number of launches.
fn launches(test: &Isolated) -> usize {
    let report = tempfile::NamedTempFile::new().unwrap();
    test.run(&["--report", report.path().to_str().unwrap()]);
    stack::Report::read(report.path()).unwrap().launches.len()
}

/// Enqueues commands at random, and does each to a model at once.
fn play(seed: u64, kernel: &Kernel) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let queue = device().queue();
    let buffers = [(); 4].map(|()| buffer(&[1u32; WORDS]));
    let mut hosts = [2u32, 3, 4, 5].map(|word| vec![word; WORDS]);
    let mut model = (vec![vec![1u32; WORDS]; 4], hosts.clone());
    let mut events = Vec::new();
    for step in 0..150u32 {
        let [at, other] = [rng.usize(..4), rng.usize(..4)];
        let memory = buffers[at].raw();
        let host = out(&mut hosts[other]);
        let blocking = cl_bool::from(rng.u8(..16) == 0);
        let mut event = null_mut();
        let wanted = if rng.u8(..6) == 0 { &raw mut event } else { null_mut() };
        match rng.u8(..8) {
            0 | 1 => {
                check!(clEnqueueWriteBuffer(
                    queue,
                    memory,
                    blocking,
                    0,
                    BYTES,
                    host,
                    0,
                    null(),
                    wanted
                ));
                model.0[at] = model.1[other].clone();
            }
            2 | 3 => {
                check!(clEnqueueReadBuffer(
                    queue,
                    memory,
                    blocking,
                    0,
                    BYTES,
                    host,
                    0,
                    null(),
                    wanted
                ));
                model.1[other] = model.0[at].clone();
                assert!(blocking == CL_FALSE || hosts == model.1, "seed {seed}, step {step}");
            }
            4 if at != other => {
                let source = buffers[other].raw();
                check!(clEnqueueCopyBuffer(queue, source, memory, 0, 0, BYTES, 0, null(), wanted));
                model.0[at] = model.0[other].clone();
            }
            5 => {
                check!(clEnqueueFillBuffer(
                    queue,
                    memory,
                    input(&[step]),
                    4,
                    8,
                    12,
                    0,
                    null(),
                    wanted
                ));
                model.0[at][2..5].fill(step);
            }
            _ => {
                set_step(kernel.raw(), memory, step);
                let kernel = kernel.raw();
                check!(clEnqueueNDRangeKernel(
                    queue,
                    kernel,
                    1,
                    null(),
                    &WORDS,
                    null(),
                    0,
                    null(),
                    wanted
                ));
                model.0[at].iter_mut().for_each(|x| *x = x.wrapping_mul(3).wrapping_add(step));
            }
        }
        events.extend((!event.is_null()).then_some(event));
        let ended = events.iter().rev().map(|&event| status_of(event) == CL_COMPLETE);
        assert!(ended.is_sorted(), "an event overtook another: seed {seed}, step {step}");
    }
    device().finish().unwrap();
    assert!(events.iter().all(|&event| status_of(event) == CL_COMPLETE));
    assert_eq!((buffers.iter().map(read).collect(), hosts), model, "seed {seed}");
}

#[test]
fn an_in_order_queue_gives_the_results_of_its_order() {
    let test = isolated(|| {
        let kernel = step_kernel();
        (0..20).for_each(|seed| play(seed, &kernel));
    });
    assert!(launches(&test) > 1000, "about 800 are the test's own");
}

const WIDTH: usize = 650;
const HEIGHT: usize = 430;

fn image() -> cl_mem {
    let mut format =
        cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_UNSIGNED_INT32 };
    make!(clCreateImage2D(device().context(), 0, &mut format, WIDTH, HEIGHT, 0, null_mut()))
        .unwrap()
}

/// Reads a whole image to a place between other words, which must survive.
fn pixels(image: cl_mem, margin: usize) -> Vec<u32> {
    let mut words = vec![9; WIDTH * HEIGHT + 2 * margin];
    let host = out(&mut words[margin..]);
    let [origin, region] = [[0; 3], [WIDTH, HEIGHT, 1]];
    let [origin, region] = [origin.as_ptr(), region.as_ptr()];
    enqueue!(clEnqueueReadImage(device().queue(), image, CL_TRUE, origin, region, 0, 0, host))
        .unwrap();
    let pixels = words.drain(margin..margin + WIDTH * HEIGHT).collect();
    assert_eq!(words, vec![9; 2 * margin]);
    pixels
}

#[test]
fn large_boxes_of_pixels_move_on_the_gpu() {
    let test = isolated(|| {
        let queue = device().queue();
        let [first, second] = [image(), image()];
        let whole = [WIDTH, HEIGHT, 1];
        let zero = [0; 3];
        let fill = |image, word: u32, origin: [usize; 3], region: [usize; 3]| {
            let color = [word; 4];
            enqueue!(clEnqueueFillImage(
                queue,
                image,
                input(&color),
                origin.as_ptr(),
                region.as_ptr()
            ))
            .unwrap();
        };
        // These repay the building of the kernels.
        (0..24).for_each(|_| fill(second, 5, zero, whole));
        let counting = Vec::from_iter(0..(WIDTH * HEIGHT) as u32);
        let host = input(&counting);
        let [origin, region] = [zero.as_ptr(), whole.as_ptr()];
        enqueue!(clEnqueueWriteImage(queue, first, CL_FALSE, origin, region, 0, 0, host)).unwrap();
        assert_same(&pixels(first, 3), &counting, "a write and a read");

        let mut expected = vec![5; WIDTH * HEIGHT];
        for (from, to, region) in
            [([4, 7, 0], [8, 33, 0], [400, 300, 1]), ([1, 0, 0], [6, 1, 0], [333, 299, 1])]
        {
            let [source, target] = [from.as_ptr(), to.as_ptr()];
            enqueue!(clEnqueueCopyImage(queue, first, second, source, target, region.as_ptr()))
                .unwrap();
            for y in 0..region[1] {
                let row = &counting[(from[1] + y) * WIDTH + from[0]..][..region[0]];
                expected[(to[1] + y) * WIDTH + to[0]..][..region[0]].copy_from_slice(row);
            }
        }
        fill(second, 6, [3, 200, 0], [601, 120, 1]);
        (200..320).for_each(|y| expected[y * WIDTH + 3..][..601].fill(6));
        assert_same(&pixels(second, 16), &expected, "copies and a fill");

        let mut pitch = 0;
        let access = CL_MAP_READ | CL_MAP_WRITE;
        let mapped = make!(clEnqueueMapImage(
            queue,
            second,
            CL_TRUE,
            access,
            origin,
            region,
            &mut pitch,
            null_mut(),
            0,
            null(),
            null_mut()
        ))
        .unwrap();
        assert_eq!(pitch, 4 * WIDTH);
        // SAFETY: the mapping has that many pixels, and is ours until it is unmapped.
        let words = unsafe { std::slice::from_raw_parts_mut(mapped.cast::<u32>(), WIDTH * HEIGHT) };
        assert_same(words, &expected, "a map");
        words.copy_from_slice(&counting);
        enqueue!(clEnqueueUnmapMemObject(queue, second, mapped)).unwrap();
        assert_same(&pixels(second, 1), &counting, "an unmap");
    });
    assert!(launches(&test) >= 15);
}
