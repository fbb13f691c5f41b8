// The functions of Intel's sub-group extensions, which clang does not declare.

#define __CRULLER_FUNCTION __attribute__((overloadable, convergent))
#define __CRULLER_SHUFFLES(T)                                                                      \
  T __CRULLER_FUNCTION intel_sub_group_shuffle(T, uint);                                           \
  T __CRULLER_FUNCTION intel_sub_group_shuffle_xor(T, uint);                                       \
  T __CRULLER_FUNCTION intel_sub_group_shuffle_down(T, T, uint);                                   \
  T __CRULLER_FUNCTION intel_sub_group_shuffle_up(T, T, uint);
#define __CRULLER_BROADCAST(T) T __CRULLER_FUNCTION intel_sub_group_broadcast(T, uint);
#define __CRULLER_EACH_WIDTH(X, T) X(T) X(T##2) X(T##3) X(T##4) X(T##8) X(T##16)

#define __CRULLER_COMBINATION(T, name)                                                             \
  T __CRULLER_FUNCTION intel_sub_group_reduce##name(T);                                            \
  T __CRULLER_FUNCTION intel_sub_group_scan_inclusive##name(T);                                    \
  T __CRULLER_FUNCTION intel_sub_group_scan_exclusive##name(T);
#define __CRULLER_NARROW(T)                                                                        \
  __CRULLER_EACH_WIDTH(__CRULLER_SHUFFLES, T)                                                      \
  __CRULLER_EACH_WIDTH(__CRULLER_BROADCAST, T)                                                     \
  __CRULLER_COMBINATION(T, _add) __CRULLER_COMBINATION(T, _min) __CRULLER_COMBINATION(T, _max)

#define __CRULLER_IMAGE_READ(T, suffix, access)                                                    \
  T __CRULLER_FUNCTION intel_sub_group_block_read##suffix(access image2d_t, int2);
#define __CRULLER_IMAGE_WRITE(T, suffix, access)                                                   \
  void __CRULLER_FUNCTION intel_sub_group_block_write##suffix(access image2d_t, int2, T);
#define __CRULLER_MEDIA_READ(T, suffix, access)                                                    \
  T __CRULLER_FUNCTION intel_sub_group_media_block_read##suffix(int2, int, int, access image2d_t);
#define __CRULLER_MEDIA_WRITE(T, suffix, access)                                                   \
  void __CRULLER_FUNCTION intel_sub_group_media_block_write##suffix(int2, int, int, T,             \
                                                                    access image2d_t);
#ifdef __opencl_c_read_write_images
#define __CRULLER_ON_IMAGES(X, T, suffix, access) X(T, suffix, access) X(T, suffix, __read_write)
#else
#define __CRULLER_ON_IMAGES(X, T, suffix, access) X(T, suffix, access)
#endif

#define __CRULLER_BLOCK_IN(space, T, suffix, n)                                                    \
  T##n __CRULLER_FUNCTION intel_sub_group_block_read##suffix##n(const space T *);                  \
  void __CRULLER_FUNCTION intel_sub_group_block_write##suffix##n(space T *, T##n);
#define __CRULLER_BLOCK(T, suffix, n)                                                              \
  __CRULLER_BLOCK_IN(__global, T, suffix, n)                                                       \
  __CRULLER_BLOCK_IN(__local, T, suffix, n)                                                        \
  __CRULLER_ON_IMAGES(__CRULLER_IMAGE_READ, T##n, suffix##n, __read_only)                          \
  __CRULLER_ON_IMAGES(__CRULLER_IMAGE_WRITE, T##n, suffix##n, __write_only)
#define __CRULLER_MEDIA(T, suffix, n)                                                              \
  __CRULLER_ON_IMAGES(__CRULLER_MEDIA_READ, T##n, suffix##n, __read_only)                          \
  __CRULLER_ON_IMAGES(__CRULLER_MEDIA_WRITE, T##n, suffix##n, __write_only)
#define __CRULLER_EACH_COUNT(X, T, suffix)                                                         \
  X(T, suffix, ) X(T, suffix, 2) X(T, suffix, 4) X(T, suffix, 8)

__CRULLER_EACH_WIDTH(__CRULLER_SHUFFLES, int)
__CRULLER_EACH_WIDTH(__CRULLER_SHUFFLES, uint)
__CRULLER_EACH_WIDTH(__CRULLER_SHUFFLES, float)
__CRULLER_SHUFFLES(long)
__CRULLER_SHUFFLES(ulong)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
__CRULLER_SHUFFLES(double)
#pragma OPENCL EXTENSION cl_khr_fp64 : disable
#endif
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__CRULLER_SHUFFLES(half)
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif
__CRULLER_NARROW(short)
__CRULLER_NARROW(ushort)
__CRULLER_NARROW(char)
__CRULLER_NARROW(uchar)

__CRULLER_EACH_COUNT(__CRULLER_BLOCK, uint, )
__CRULLER_EACH_COUNT(__CRULLER_BLOCK, uint, _ui)
__CRULLER_EACH_COUNT(__CRULLER_BLOCK, ulong, _ul)
__CRULLER_EACH_COUNT(__CRULLER_BLOCK, ushort, _us)
__CRULLER_EACH_COUNT(__CRULLER_BLOCK, uchar, _uc)
__CRULLER_BLOCK(uchar, _uc, 16)
__CRULLER_EACH_COUNT(__CRULLER_MEDIA, uint, _ui)
__CRULLER_EACH_COUNT(__CRULLER_MEDIA, ushort, _us)
__CRULLER_MEDIA(ushort, _us, 16)
__CRULLER_EACH_COUNT(__CRULLER_MEDIA, uchar, _uc)
__CRULLER_MEDIA(uchar, _uc, 16)
