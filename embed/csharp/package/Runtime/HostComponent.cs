using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;

namespace Throng
{
    /// <summary>
    /// Sets the name that identifies a struct or field in saves. A field's default is its own name in snake case.
    /// </summary>
    [AttributeUsage(AttributeTargets.Struct | AttributeTargets.Field)]
    public sealed class SavedAsAttribute : Attribute
    {
        /// <summary>Sets the name.</summary>
        public SavedAsAttribute(string name) => Name = name;

        /// <summary>
        /// Sets the name and the field's type. For an enum, also lists the variants, separated by commas.
        /// </summary>
        public SavedAsAttribute(string name, Scalar scalar, string variants)
        {
            (Name, Scalar, Variants) = (name, scalar, variants);
        }

        internal string Name { get; }

        internal Scalar? Scalar { get; }

        internal string Variants { get; }
    }

    /// <summary>
    /// Declares a struct as a component, a resource or a message, on first use. Its fields may be bools,
    /// numbers, handles, stub ids, tokens, one-byte enums, fixed buffers, and nested structs of these.
    /// </summary>
    public static unsafe class HostComponent
    {
        // In the order of Scalar.
        private static readonly Type[] Scalars =
        {
            typeof(bool), typeof(byte), typeof(ushort), typeof(uint), typeof(ulong), typeof(sbyte), typeof(short),
            typeof(int), typeof(long), typeof(float), typeof(double), typeof(Handle), typeof(StubId), typeof(Token),
        };

        /// <summary>Returns the struct's type id.</summary>
        public static TypeId Of<T>() where T : unmanaged
        {
            return Known<T>.Id != default ? Known<T>.Id : Known<T>.Id = Declare<T>();
        }

        /// <summary>Creates a term for a system or a query.</summary>
        public static Term Term<T>(Use does) where T : unmanaged => new Term { Does = does, Of = Of<T>() };

        internal static Value Value<T>(T* value) where T : unmanaged
        {
            return new Value { Of = Of<T>(), Data = (IntPtr)value };
        }

        private static TypeId Declare<T>() where T : unmanaged
        {
            using var arena = new Arena();
            var fields = Fields<T>(arena, typeof(T), "", Array.Empty<FieldInfo>()).ToArray();
            var name = typeof(T).GetCustomAttribute<SavedAsAttribute>()?.Name ?? typeof(T).Name;
            return Library.TypeDeclare(name, fields.Length == 0 ? 0 : (uint)sizeof(T), fields);
        }

        private static List<Field> Fields<T>(Arena arena, Type owner, string prefix, FieldInfo[] way)
            where T : unmanaged
        {
            var found = new List<Field>();
            var members = owner.GetFields(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic);
            foreach (var member in members.OrderBy(member => member.MetadataToken))
            {
                var saved = member.GetCustomAttribute<SavedAsAttribute>();
                var buffer = member.GetCustomAttribute<FixedBufferAttribute>();
                var path = prefix + (saved?.Name ?? SnakeCase(member.Name));
                var chain = way.Append(member).Concat(buffer is null ? Array.Empty<FieldInfo>() : member.FieldType.GetFields()).ToArray();
                var type = chain.Last().FieldType;
                var index = Array.IndexOf(Scalars, type);
                if (index < 0 && type.IsValueType && !type.IsPrimitive && !type.IsEnum)
                {
                    found.AddRange(Fields<T>(arena, type, path + ".", chain));
                    continue;
                }
                var variants = index < 0 ? Variants(type, $"{typeof(T).Name}.{path}") : "";
                found.Add(new Field
                {
                    Path = arena.Text(path),
                    Offset = Offset<T>(chain),
                    Count = (uint)(buffer?.Length ?? 1),
                    Scalar = saved?.Scalar ?? (index < 0 ? Scalar.Enum : (Scalar)index),
                    Variants = arena.Text(saved?.Variants ?? variants),
                });
            }
            return found;
        }

        // Also strips the decoration that the compiler adds to the name of a property's backing field.
        private static string SnakeCase(string name)
        {
            var own = Regex.Replace(name, "^<(.*)>.*$", "$1");
            return Regex.Replace(own, "(?<=[a-z0-9])(?=[A-Z])", "_").ToLowerInvariant();
        }

        private static string Variants(Type type, string field)
        {
            if (!type.IsEnum || Enum.GetUnderlyingType(type) != typeof(byte)
                || Enum.GetValues(type).Cast<byte>().Where((value, index) => value != index).Any())
            {
                throw new ThrongException(
                    Status.Invalid,
                    $"`{field}` is a {type.Name}, which is neither a number nor a byte enum with consecutive values from zero");
            }
            return string.Join(",", Enum.GetNames(type));
        }

        // Marshal.OffsetOf counts a bool as four bytes, and IL2CPP cannot emit code. So set the field's
        // lowest bit in a zeroed struct, and search for that byte.
        private static uint Offset<T>(FieldInfo[] chain) where T : unmanaged
        {
            var type = chain.Last().FieldType;
            var boxed = type.IsEnum ? Enum.ToObject(type, 1)
                : type == typeof(float) ? (object)float.Epsilon
                : type == typeof(double) ? double.Epsilon
                : Convert.ChangeType(1, type, null);
            foreach (var member in Enumerable.Reverse(chain))
            {
                var owner = Activator.CreateInstance(member.DeclaringType);
                member.SetValue(owner, boxed);
                boxed = owner;
            }
            var marked = (T)boxed;
            return (uint)new ReadOnlySpan<byte>(&marked, sizeof(T)).IndexOf((byte)1);
        }

        private static class Known<T>
        {
            internal static TypeId Id;
        }
    }
}
