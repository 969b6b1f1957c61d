return {
  name = "scheduling",
  version = "1.0.0",
  api = 1,
  summary = "What the scheduler does to threads: moving them between CPUs, and cutting them short",
  license = "Apache-2.0",
}
