// The part of NAME_launch.c that chooses a variant, checks a launch and queues it. Its rules are those of
// generator/runtime/launch/ and generator/tune/records/record.cpp.
R"c(
bundle_grid bundle_grid_3d(size_t x, size_t y, size_t z) {
  const bundle_grid grid = {3, {x, y, z}, {0, 0, 0}};
  return grid;
}

bundle_grid bundle_grid_2d(size_t x, size_t y) {
  const bundle_grid grid = {2, {x, y, 1}, {0, 0, 0}};
  return grid;
}

bundle_grid bundle_grid_1d(size_t x) {
  const bundle_grid grid = {1, {x, 1, 1}, {0, 0, 0}};
  return grid;
}

static int is_empty(const bundle_grid* grid) {
  return grid->size[0] == 0 || grid->size[1] == 0 || grid->size[2] == 0;
}

/* In floating point, which cannot wrap, and is exact up to every limit. */
static double volume_of(const size_t* sides) {
  return (double)sides[0] * (double)sides[1] * (double)sides[2];
}

/* Fills in the unused dimensions, and the groups that the kernel requires. */
static cl_int complete(const struct variant* variant, bundle_grid* grid) {
  const int is_grouped = grid->local[0] != 0;
  const cl_uint dimensions = grid->dimensions;
  if (dimensions < 1 || dimensions > 3) return BUNDLE_ERROR_GRID;
  for (cl_uint d = 0; d < 3; ++d) {
    if (d >= dimensions && (grid->size[d] > 1 || grid->local[d] > 1)) return BUNDLE_ERROR_GRID;
    if (!is_grouped && grid->local[d] != 0) return BUNDLE_ERROR_GRID;
    if (d >= dimensions) grid->size[d] = 1;
    if (is_grouped && grid->local[d] == 0) grid->local[d] = 1;
    if (variant->local_size[0] == 0) continue;
    if (is_grouped && grid->local[d] != variant->local_size[d]) return BUNDLE_ERROR_GRID;
    grid->local[d] = variant->local_size[d];
    if (d >= dimensions && grid->local[d] > 1) grid->dimensions = d + 1;
  }
  return CL_SUCCESS;
}

/* Rounds a grid up to whole groups, and checks it. Drivers count groups in 32 bits, and AMD's sizes. */
static cl_int round_up(const bundle_launcher* self, const struct variant* variant, bundle_grid* grid) {
  const double max_items = self->address_bits < 64 ? 4294967295.0 : 281474976710656.0;
  const int has_narrow_sizes = self->vendor == amd_vendor && self->kind == gpu_kind;
  const size_t max_side = has_narrow_sizes ? CL_UINT_MAX : (size_t)-1;
  size_t groups[3] = {1, 1, 1};
  const cl_int error = complete(variant, grid);
  if (error != CL_SUCCESS) return error;
  if (volume_of(grid->local) > (double)self->max_group) return BUNDLE_ERROR_LIMIT;
  for (cl_uint d = 0; d < grid->dimensions; ++d) {
    const size_t local = grid->local[d];
    if (local > self->max_sides[d]) return BUNDLE_ERROR_LIMIT;
    if (is_empty(grid)) continue;
    if (grid->size[d] > max_side - local) return BUNDLE_ERROR_LIMIT;
    if (local == 0) continue;
    groups[d] = (grid->size[d] + local - 1) / local;
    grid->size[d] = groups[d] * local;
  }
  return volume_of(grid->size) > max_items || volume_of(groups) > 4294967295.0 ? BUNDLE_ERROR_LIMIT
                                                                               : CL_SUCCESS;
}

/* Builds a variant and rounds its grid, which for a tuned kernel it first computes. */
static cl_int try_variant(bundle_launcher* self, size_t k, unsigned index, const size_t* shape,
                          bundle_grid* grid) {
  const struct variant* variant = &kernels[k].variants[index];
  cl_int error = CL_SUCCESS;
  if (variant->grid_at != NULL && !variant->grid_at(shape, grid)) return BUNDLE_ERROR_SHAPE;
  error = round_up(self, variant, grid);
  return error != CL_SUCCESS ? error
                             : prepare(self, &self->states[k], variant, &self->states[k].built[index]);
}

/* The factor by which a record's sizes differ in all, times 2 for another driver or 8 for another device.
   It is 0 if the record must not run. */
static double distance_of(const struct record* record, enum match match, const size_t* shape,
                          unsigned rank) {
  double factor = match == related_device ? 8 : match == other_driver ? 2 : 1;
  if (match == nearest_shape && memcmp(record->shape, shape, rank * sizeof *shape) == 0)
    match = exact_match;
  if (match >= record->refused) return 0;
  for (unsigned i = 0; i < rank; ++i) {
    const double tuned = record->shape[i] != 0 ? (double)record->shape[i] : 0.5, given = (double)shape[i];
    if (shape[i] == 0) return 0;
    factor *= tuned > given ? tuned / given : given / tuned;
  }
  return factor;
}

/* Tries the records from the closest on, and then the default. The last shape's choice is remembered. */
static cl_int choose(bundle_launcher* self, size_t k, const size_t* shape, bundle_grid* grid) {
  const struct kernel* kernel = &kernels[k];
  struct kernel_state* state = &self->states[k];
  double tried = 0;
  unsigned last = kernel->record_count;
  cl_int error = BUNDLE_ERROR_SHAPE;
  if (kernel->rank != 0 && shape == NULL) return CL_INVALID_VALUE;
  if (kernel->rank == 0 ||
      (state->has_chosen && memcmp(state->chosen_at, shape, kernel->rank * sizeof *shape) == 0))
    return try_variant(self, k, state->chosen, shape, grid);

  for (unsigned round = 0; round < kernel->record_count && error != CL_SUCCESS; ++round) {
    double least = 0;
    unsigned best = 0;
    for (unsigned i = 0; i < kernel->record_count; ++i) {
      const double distance = distance_of(&kernel->records[i], state->matches[i], shape, kernel->rank);
      const int is_untried = distance > tried || (distance == tried && i > last);
      if (is_untried && (least == 0 || distance < least)) {
        least = distance;
        best = i;
      }
    }
    if (least == 0) break;
    tried = least;
    last = best;
    state->chosen = kernel->records[best].variant;
    error = try_variant(self, k, state->chosen, shape, grid);
  }
  if (error != CL_SUCCESS) {
    state->chosen = 0;
    error = try_variant(self, k, 0, shape, grid);
  }
  state->has_chosen = error == CL_SUCCESS;
  memcpy(state->chosen_at, shape, kernel->rank * sizeof *shape);
  return error;
}

/* Checks what a cl_mem is, and gives its size. */
static cl_int check_memory(const bundle_launcher* self, const struct parameter* parameter, cl_mem memory,
                           size_t* bytes) {
  static const cl_mem_object_type types[] = {CL_MEM_OBJECT_BUFFER, CL_MEM_OBJECT_IMAGE1D,
                                             CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE3D};
  cl_context context = NULL;
  cl_mem_object_type type = 0;
  cl_mem_flags flags = 0;
  cl_int error = CL_SUCCESS;
  if (memory == NULL) return BUNDLE_ERROR_MEMORY;
  ask_memory(memory, CL_MEM_CONTEXT, sizeof(cl_context), &context, &error);
  ask_memory(memory, CL_MEM_TYPE, sizeof type, &type, &error);
  ask_memory(memory, CL_MEM_FLAGS, sizeof flags, &flags, &error);
  ask_memory(memory, CL_MEM_SIZE, sizeof *bytes, bytes, &error);
  if (error != CL_SUCCESS) return error;
  if (context != self->context || type != types[parameter->kind == image_kind ? parameter->rank : 0])
    return BUNDLE_ERROR_MEMORY;
  return (flags & (parameter->writable ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY)) != 0 ? BUNDLE_ERROR_ACCESS
                                                                                     : CL_SUCCESS;
}

static cl_int check_image(const struct variant* variant, const struct argument* arguments,
                          unsigned index) {
  const struct parameter* parameters = variant->parameters;
  cl_mem image = *(const cl_mem*)arguments[index].value;
  cl_image_format format = {0, 0};
  char channels = 'f';
  const cl_int error = clGetImageInfo(image, CL_IMAGE_FORMAT, sizeof format, &format, NULL);
  const cl_channel_type type = format.image_channel_data_type;
  if (error != CL_SUCCESS) return error;
  if (type == CL_SIGNED_INT8 || type == CL_SIGNED_INT16 || type == CL_SIGNED_INT32) channels = 'i';
  if (type == CL_UNSIGNED_INT8 || type == CL_UNSIGNED_INT16 || type == CL_UNSIGNED_INT32) channels = 'u';
  if (channels != parameters[index].channels) return BUNDLE_ERROR_MEMORY;
  for (unsigned i = 0; i < index; ++i) {
    if (parameters[i].kind == image_kind && parameters[i].writable != parameters[index].writable &&
        *(const cl_mem*)arguments[i].value == image)
      return BUNDLE_ERROR_ACCESS;
  }
  return CL_SUCCESS;
}

static int is_misaligned(const struct parameter* parameter, size_t offset) {
  return parameter->alignment != 0 && offset * parameter->bytes % parameter->alignment != 0;
}

static cl_int check_range(const bundle_launcher* self, const struct parameter* parameter,
                          struct argument* argument) {
  const bundle_span* span = argument->value;
  size_t bytes = 0, count = 0;
  const cl_int error = span->buffer == NULL && span->size == 0
                           ? CL_SUCCESS
                           : check_memory(self, parameter, span->buffer, &bytes);
  if (error != CL_SUCCESS) return error;
  count = bytes / parameter->bytes;
  if (span->offset > count || span->size > count - span->offset) return BUNDLE_ERROR_BOUNDS;
  argument->length = span->size;
  return is_misaligned(parameter, span->offset) ? BUNDLE_ERROR_LAYOUT : CL_SUCCESS;
}
)c",
R"c(
static cl_int check_strides(const bundle_launcher* self, const struct parameter* parameter,
                            struct argument* argument) {
  const bundle_view* view = argument->value;
  size_t bytes = 0, count = 0, reach[2] = {0, 0}; /* Up from the offset, and down. */
  int has_elements = 1;
  cl_int error = CL_SUCCESS;
  for (unsigned d = 0; d < parameter->rank; ++d) has_elements &= view->extents[d] != 0;
  for (unsigned d = 0; d < parameter->rank; ++d) {
    const cl_long extent = parameter->fixed[2 * d], stride = parameter->fixed[2 * d + 1];
    if (view->extents[d] > (size_t)-1 / 2) return BUNDLE_ERROR_LIMIT;
    if (extent != CL_LONG_MIN && extent != (cl_long)view->extents[d]) return BUNDLE_ERROR_LAYOUT;
    /* A stride that no index is multiplied by does not matter. */
    if (stride != CL_LONG_MIN && stride != view->strides[d] && has_elements && view->extents[d] > 1)
      return BUNDLE_ERROR_LAYOUT;
  }
  if (view->buffer != NULL || has_elements) error = check_memory(self, parameter, view->buffer, &bytes);
  if (error != CL_SUCCESS || !has_elements) return error;
  count = bytes / parameter->bytes;
  if (view->offset >= count) return BUNDLE_ERROR_BOUNDS;
  for (unsigned d = 0; d < parameter->rank; ++d) {
    const int is_down = view->strides[d] < 0;
    const size_t stride = is_down ? 0 - (size_t)view->strides[d] : (size_t)view->strides[d];
    const size_t room = (is_down ? view->offset : count - 1 - view->offset) - reach[is_down];
    if (stride != 0 && view->extents[d] - 1 > room / stride) return BUNDLE_ERROR_BOUNDS;
    reach[is_down] += (view->extents[d] - 1) * stride;
  }
  argument->origin = reach[1];
  argument->length = reach[1] + 1 + reach[0];
  return is_misaligned(parameter, view->offset) ? BUNDLE_ERROR_LAYOUT : CL_SUCCESS;
}

/* Checks each argument, and notes its length. OpenCL has no empty buffers for an empty launch to pass. */
static cl_int check_arguments(const bundle_launcher* self, const struct variant* variant,
                              struct argument* arguments, int runs) {
  cl_ulong local_bytes = variant->local_bytes;
  cl_int error = CL_SUCCESS;
  for (unsigned i = 0; i < variant->parameter_count && error == CL_SUCCESS; ++i) {
    const struct parameter* parameter = &variant->parameters[i];
    struct argument* argument = &arguments[i];
    size_t bytes = 0;
    switch (parameter->kind) {
      case value_kind:
        if (argument->value == NULL) error = CL_INVALID_VALUE;
        break;
      case local_kind:
        argument->length = *(const size_t*)argument->value;
        if (argument->length > self->local_memory / parameter->bytes) return BUNDLE_ERROR_LIMIT;
        local_bytes += argument->length * parameter->bytes;
        if (argument->length != 0 && local_bytes > self->local_memory) error = BUNDLE_ERROR_LIMIT;
        break;
      case span_kind:
        error = check_range(self, parameter, argument);
        break;
      case view_kind:
        error = check_strides(self, parameter, argument);
        break;
      case image_kind:
        error = check_memory(self, parameter, *(const cl_mem*)argument->value, &bytes);
        if (error == CL_SUCCESS) error = check_image(variant, arguments, i);
        break;
      case global_kind:
      case constant_kind:
        if (!runs && *(const cl_mem*)argument->value == NULL) break;
        error = check_memory(self, parameter, *(const cl_mem*)argument->value, &bytes);
        argument->length = bytes / parameter->bytes;
        if (error == CL_SUCCESS && parameter->kind == constant_kind && bytes > self->constant_memory)
          error = BUNDLE_ERROR_LIMIT;
        break;
    }
  }
  return error;
}

/* The bytes that an argument covers, in the buffer that is no other's part. */
struct footprint {
  cl_mem buffer;
  size_t begin, end;
};

static struct footprint footprint_of(const struct parameter* parameter, const struct argument* argument,
                                     cl_int* error) {
  struct footprint result = {NULL, 0, 0};
  cl_mem buffer = NULL;
  size_t first = 0;
  if (parameter->kind == span_kind) {
    buffer = ((const bundle_span*)argument->value)->buffer;
    first = ((const bundle_span*)argument->value)->offset;
  } else if (parameter->kind == view_kind) {
    buffer = ((const bundle_view*)argument->value)->buffer;
    first = ((const bundle_view*)argument->value)->offset - (size_t)argument->origin;
  } else if (parameter->kind == global_kind) {
    buffer = *(const cl_mem*)argument->value;
  }
  if (buffer == NULL || argument->length == 0) return result;
  ask_memory(buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &result.buffer, error);
  ask_memory(buffer, CL_MEM_OFFSET, sizeof result.begin, &result.begin, error);
  if (result.buffer == NULL) result.buffer = buffer;
  result.begin += first * parameter->bytes;
  result.end = result.begin + (size_t)argument->length * parameter->bytes;
  return result;
}

static cl_int check_inputs_apart(const struct variant* variant, const struct argument* arguments) {
  const struct parameter* parameters = variant->parameters;
  cl_int error = CL_SUCCESS;
  for (unsigned out = 0; out < variant->parameter_count; ++out) {
    for (unsigned in = 0; in < variant->parameter_count && parameters[out].writable; ++in) {
      if (!parameters[in].writable) {
        const struct footprint a = footprint_of(&parameters[in], &arguments[in], &error);
        const struct footprint b = footprint_of(&parameters[out], &arguments[out], &error);
        if (a.buffer == b.buffer && a.begin < b.end && b.begin < a.end) return BUNDLE_ERROR_ACCESS;
      }
    }
  }
  return error;
}

static cl_ulong integer_at(const void* value, unsigned bytes) {
  union {
    cl_uchar u8;
    cl_ushort u16;
    cl_uint u32;
    cl_ulong u64;
  } bits = {0};
  memcpy(&bits, value, bytes);
  return bytes == 1 ? bits.u8 : bytes == 2 ? bits.u16 : bytes == 4 ? bits.u32 : bits.u64;
}

/* A step's value in the last work-item, or else in the first. */
static cl_ulong evaluate(const struct step* step, const cl_ulong* earlier, const bundle_grid* grid,
                         const struct argument* arguments, int is_last) {
  const unsigned d = step->dimension;
  const cl_ulong local = step->op >= global_id_op ? grid->local[d] : 1;
  switch (step->op) {
    case constant_op:
      return step->number;
    case value_op:
      return integer_at(arguments[step->argument].value, step->bytes);
    case size_op:
      return arguments[step->argument].length;
    case extent_op:
      return ((const bundle_view*)arguments[step->argument].value)->extents[d];
    case stride_op:
      return (cl_ulong)((const bundle_view*)arguments[step->argument].value)->strides[d];
    case cast_op:
      return earlier[step->left];
    case add_op:
      return earlier[step->left] + earlier[step->right];
    case subtract_op:
      return earlier[step->left] - earlier[step->right];
    case multiply_op:
      return earlier[step->left] * earlier[step->right];
    case global_id_op:
      return is_last ? grid->size[d] - 1 : 0;
    case local_id_op:
      return is_last ? local - 1 : 0;
    case group_id_op:
      return is_last ? grid->size[d] / local - 1 : 0;
    case global_size_op:
      return grid->size[d];
    case local_size_op:
      return local;
    case num_groups_op:
      return grid->size[d] / local;
  }
  return 0;
}

/* Checks the bounds in the first or the last work-item, or only those of ids that have narrow types. */
static cl_int check_item(const struct variant* variant, const bundle_grid* grid,
                         const struct argument* arguments, int is_last, int only_ids) {
  cl_ulong values[max_steps];
  for (unsigned i = 0; i < variant->step_count; ++i) {
    const struct step* step = &variant->steps[i];
    const cl_ulong sign = (cl_ulong)1 << (8 * step->bytes - 1);
    const cl_ulong bits = evaluate(step, values, grid, arguments, is_last) & (2 * sign - 1);
    values[i] = step->is_signed ? (bits ^ sign) - sign : bits;
  }
  for (unsigned i = 0; i < variant->bound_count; ++i) {
    const struct bound* bound = &variant->bounds[i];
    const cl_ulong index = values[bound->step];
    if (only_ids && bound->error != BUNDLE_ERROR_LIMIT) continue;
    if (bound->length != 0
            ? index >= bound->length
            : index + arguments[bound->argument].origin >= arguments[bound->argument].length)
      return bound->error;
  }
  return CL_SUCCESS;
}

/* Checks the ids that the kernel holds in narrow types, and the subscripts that no condition guards.
   Where the driver chooses the groups, ids must also count groups of one, and all must suit the longest. */
static cl_int check_bounds(const bundle_launcher* self, const struct variant* variant, bundle_grid grid,
                           const struct argument* arguments) {
  cl_int error = CL_SUCCESS;
  if (variant->bound_count == 0) return CL_SUCCESS;
  if (grid.local[0] == 0) {
    grid.local[0] = grid.local[1] = grid.local[2] = 1;
    error = check_item(variant, &grid, arguments, 1, 1);
    grid.local[0] = grid.size[0] < self->max_group ? grid.size[0] : self->max_group;
  }
  for (int is_last = 1; is_last >= 0 && error == CL_SUCCESS; --is_last)
    error = check_item(variant, &grid, arguments, is_last, 0);
  return error;
}

/* Sets a kernel's arguments in order, up to the first error. */
struct setter {
  cl_kernel kernel;
  cl_uint slot;
  cl_int error;
};

static void set_bytes(struct setter* setter, size_t bytes, const void* value) {
  if (setter->error == CL_SUCCESS)
    setter->error = clSetKernelArg(setter->kernel, setter->slot++, bytes, value);
}

static void set_word(struct setter* setter, cl_ulong word) { set_bytes(setter, sizeof word, &word); }

static void set_argument(struct setter* setter, const struct parameter* parameter,
                         const struct argument* argument) {
  if (parameter->kind == span_kind) {
    const bundle_span* span = argument->value;
    set_bytes(setter, sizeof(cl_mem), &span->buffer);
    set_word(setter, span->offset);
    set_word(setter, span->size);
  } else if (parameter->kind == view_kind) {
    const bundle_view* view = argument->value;
    set_bytes(setter, sizeof(cl_mem), &view->buffer);
    set_word(setter, view->offset);
    for (unsigned d = 0; d < parameter->rank; ++d) {
      if (parameter->fixed[2 * d] == CL_LONG_MIN) set_word(setter, view->extents[d]);
      if (parameter->fixed[2 * d + 1] == CL_LONG_MIN) set_word(setter, (cl_ulong)view->strides[d]);
    }
  } else if (parameter->kind == local_kind) {
    /* Drivers refuse a size of 0. */
    set_bytes(setter, argument->length != 0 ? (size_t)argument->length * parameter->bytes : 1, NULL);
  } else {
    set_bytes(setter, parameter->kind == value_kind ? parameter->bytes : sizeof(cl_mem), argument->value);
  }
}

static cl_int set_arguments(cl_kernel kernel, const struct variant* variant,
                            const struct argument* arguments, cl_mem report) {
  struct setter setter = {kernel, 0, CL_SUCCESS};
  for (unsigned i = 0; i < variant->parameter_count; ++i)
    set_argument(&setter, &variant->parameters[i], &arguments[i]);
  for (unsigned i = 0; variant->takes_sizes && i < variant->parameter_count; ++i) {
    const enum parameter_kind kind = variant->parameters[i].kind;
    if (kind == global_kind || kind == constant_kind || kind == local_kind)
      set_word(&setter, arguments[i].length * variant->parameters[i].bytes);
  }
  if (report != NULL) set_bytes(&setter, sizeof(cl_mem), &report);
  return setter.error;
}
)c",
R"c(
/* Waits for a launch, and reads its report. The caller gets the event only if there was no fault. */
static cl_int await_report(cl_command_queue queue, cl_mem report, cl_event launched, cl_event* event) {
  cl_uint site = 0;
  cl_int error = clEnqueueReadBuffer(queue, report, CL_TRUE, 0, sizeof site, &site, 1, &launched, NULL);
  if (error == CL_SUCCESS && site != 0) error = BUNDLE_ERROR_FAULT;
  if (error == CL_SUCCESS && event != NULL) {
    *event = launched;
  } else {
    clReleaseEvent(launched);
  }
  return error;
}

/* A tuned kernel takes a shape, and any other a grid. */
static cl_int launch(bundle_launcher* self, size_t k, cl_command_queue queue, const size_t* shape,
                     bundle_grid grid, struct argument* arguments, cl_uint wait_count,
                     const cl_event* wait_list, cl_event* event) {
  const struct variant* variant = NULL;
  cl_device_id device = NULL;
  cl_mem report = NULL;
  cl_event launched = NULL;
  cl_int error = CL_SUCCESS;
  if (self == NULL) return CL_INVALID_VALUE;
  error = clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
  if (error != CL_SUCCESS) return error;
  if (device != self->device) return CL_INVALID_COMMAND_QUEUE;

  lock_mutex(&self->states[k].mutex);
  error = choose(self, k, shape, &grid);
  variant = &kernels[k].variants[self->states[k].chosen];
  if (error == CL_SUCCESS) error = check_arguments(self, variant, arguments, !is_empty(&grid));
  if (error == CL_SUCCESS && is_empty(&grid)) {
    /* Nothing runs, but what waits for this launch still waits for its wait list. */
    if (event != NULL || wait_count != 0)
      error = clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, event);
  } else if (error == CL_SUCCESS) {
    cl_kernel kernel = self->states[k].built[self->states[k].chosen].kernel;
    error = check_bounds(self, variant, grid, arguments);
    if (error == CL_SUCCESS && variant->restricts_inputs) error = check_inputs_apart(variant, arguments);
    if (error == CL_SUCCESS && variant->reports) {
      char zeros[48] = {0};
      report = clCreateBuffer(self->context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, &error);
    }
    if (error == CL_SUCCESS) error = set_arguments(kernel, variant, arguments, report);
    if (error == CL_SUCCESS) {
      error = clEnqueueNDRangeKernel(queue, kernel, grid.dimensions, NULL, grid.size,
                                     grid.local[0] != 0 ? grid.local : NULL, wait_count, wait_list,
                                     report != NULL ? &launched : event);
    }
  }
  unlock_mutex(&self->states[k].mutex);

  if (report == NULL) return error;
  if (error == CL_SUCCESS) error = await_report(queue, report, launched, event);
  clReleaseMemObject(report);
  return error;
}
)c"
